#include "domain/json.hpp"
#include "fixtures/helpers.hpp"
#include "models/config.hpp"
#include "models/fetch.hpp"
#include "models/weight_files.hpp"
#include "provision/cache.hpp"

namespace mlrace {
namespace {

class CacheTest : public testing::Test {
 protected:
  Path obtain(Cache& cache) {
    return cache.obtain(key, [&](const Path& made) {
      ++builds;
      write_file(made / "content", "whole");
    });
  }

  Cache open() { return {folder / "cache", progress}; }

  TemporaryFolder folder;
  Progress progress;
  Cache::Key key{CacheKind::exports, "label", {"identity"}, "content"};
  int builds = 0;
};

TEST_F(CacheTest, EntryIsBuiltOncePerIdentity) {
  Cache cache = open();
  const Path first = obtain(cache);
  EXPECT_EQ(obtain(cache), first);
  EXPECT_EQ(builds, 1);
  key.identity = {"iden", "tity"};
  EXPECT_NE(obtain(cache), first);
}

TEST_F(CacheTest, InterruptedBuildLeavesNothing) {
  Cache cache = open();
  const auto interrupted = [](const Path& made) {
    write_file(made / "content", "half");
    throw Interrupted();
  };
  EXPECT_THROW(cache.obtain(key, interrupted), Interrupted);
  EXPECT_THAT(cache.entries(), IsEmpty());
}

TEST_F(CacheTest, EntryThatLostItsContentIsBuiltAgain) {
  Cache cache = open();
  std::filesystem::remove(obtain(cache) / "content");
  EXPECT_EQ(read_text_file(obtain(cache) / "content"), "whole");
}

TEST_F(CacheTest, EntryInUseIsNotRemoved) {
  {
    Cache running = open();
    obtain(running);
    EXPECT_FALSE(Cache::remove(open().entries().at(0)));
  }
  EXPECT_TRUE(Cache::remove(open().entries().at(0)));
  EXPECT_FALSE(open().has(key));
}

TEST_F(CacheTest, UsersOwnFolderIsNoEntry) {
  make_folder(folder / "cache/models/my-checkpoint");
  EXPECT_THAT(open().entries(), IsEmpty());
}

TEST(ModelFiles, SafetensorsArePreferredAndShardsComeWithTheirIndex) {
  EXPECT_THAT(weight_files({"model.safetensors", "pytorch_model.bin"}),
              ElementsAre("model.safetensors"));
  EXPECT_THAT(weight_files({"tf_model.h5", "pytorch_model.bin"}), ElementsAre("pytorch_model.bin"));
  EXPECT_THAT(weight_files({"model-1-of-2.safetensors", "model.safetensors.index.json",
                            "consolidated.safetensors"}),
              ElementsAre("model.safetensors.index.json", "model-1-of-2.safetensors"));
}

TEST(ModelFiles, MissingShardIsNamed) {
  const TemporaryFolder folder;
  const Path index =
      folder.file("model.safetensors.index.json", R"({"weight_map": {"w": "gone"}})");
  EXPECT_THAT(complaint_of([&] { check_weights(folder / "", {index.filename()}); }),
              HasSubstr(R"(lacks the shard "gone")"));
}

TEST(ModelFiles, IndexWithADeeplyNestedShardIsDamaged) {
  const TemporaryFolder folder;
  const std::string nested = std::string(200'000, '[') + std::string(200'000, ']');
  const Path index =
      folder.file("model.safetensors.index.json", R"({"weight_map": {"w": )" + nested + "}}");
  EXPECT_THAT(complaint_of([&] { check_weights(folder / "", {index.filename()}); }),
              HasSubstr("is damaged"));
}

TEST(ModelFiles, LayersAreCutUnderAnyOfTheirNames) {
  Json config = parse_json(R"({"n_layer": 3, "layer_types": ["a", "b", "c"]})");
  cut_layers(config, 2, "m");
  EXPECT_EQ(dump_json(config), R"({"layer_types":["a","b"],"n_layer":2})");
  EXPECT_EQ(complaint_of([&] { cut_layers(config, 3, "m"); }),
            "m has only 2 layers; lower --layers");
}

}  // namespace
}  // namespace mlrace
