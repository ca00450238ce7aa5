#include <gtest/gtest.h>

#include "fixtures/helpers.hpp"
#include "process/child.hpp"
#include "provision/native_build.hpp"
#include "worker/greedy.hpp"

namespace mlrace {
namespace {

TEST(Greedy, ChoosesTheFirstOfTheLikeliest) {
  const auto choice = [](const std::vector<float>& logits) {
    worker::Greedy greedy;
    greedy.begin(1, 1);
    return greedy.choose(0, 0, logits);
  };
  EXPECT_EQ(choice({-1}), 0);
  EXPECT_EQ(choice({3, 1, 2}), 0);
  EXPECT_EQ(choice({-3, -2, -4, -1}), 3);
  EXPECT_EQ(choice({1, 2, 0, 5, 5, 4}), 3);
}

TEST(CompiledWorker, IsCompiledAgainOnceAnyHeaderChanges) {
  const TemporaryFolder folder;
  Paths paths;
  paths.data = paths.prefix = folder / "prefix";
  for (const char* part : {"on_demand", "include/mlrace/worker", "lib"})
    create_directories(paths.prefix / part);
  write_file(paths.prefix / "lib/libmlrace_worker.a", "!<arch>\n");
  write_file(paths.data / "on_demand/main.cpp",
             "#include <worker/status.hpp>\nint main() { return kStatus; }");
  NativeWorker native;
  native.source = "main.cpp";
  Progress progress;
  Cache cache(folder / "cache", progress);
  const Plan plan;
  const Catalogue catalogue;
  const SetupContext setup{plan, catalogue, paths, cache, progress, {}};

  for (const int status : {0, 1}) {
    write_file(paths.prefix / "include/mlrace/worker/status.hpp",
               fmt::format("const int kStatus = {};", status));
    Child worker({{obtain_worker({}, native, paths.prefix, "runtime", setup)}});
    EXPECT_EQ(worker.wait({}).succeeded(), status == 0);
  }
}

}  // namespace
}  // namespace mlrace
