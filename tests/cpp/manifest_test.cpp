#include "formats/manifest.hpp"

#include "domain/json.hpp"
#include "fixtures/helpers.hpp"
#include "machine/topology.hpp"

namespace mlrace {
namespace {

TEST(Manifest, BundleOfTheFirstFormatOpens) {
  const TemporaryFolder folder;
  std::filesystem::copy(Path(MLRACE_SOURCE_DIR) / "tests/data/bundles/v1", folder / "bundle",
                        std::filesystem::copy_options::recursive);
  Json json = parse_json(read_text_file(folder / "bundle/bundle.json"));
  json["architecture"] = Topology::detect().machine.architecture;
  write_file(folder / "bundle/bundle.json", dump_json(json));

  const Manifest manifest = open_bundle(folder / "bundle");
  EXPECT_EQ(manifest.graph, "model/model.onnx");
  EXPECT_EQ(manifest.threads, 2);
  EXPECT_EQ(manifest.options.at("int8"), "smoothed");
  EXPECT_THAT(manifest.inputs.at(1).shape, ElementsAre(8, 128));
}

}  // namespace
}  // namespace mlrace
