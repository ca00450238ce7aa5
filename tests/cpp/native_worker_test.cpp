#include <gtest/gtest.h>

#include "fixtures/helpers.hpp"
#include "process/child.hpp"
#include "provision/native_build.hpp"

namespace mlrace {
namespace {

TEST(CompiledWorker, IsCompiledAgainOnceAnyHeaderChanges) {
  const TemporaryFolder folder;
  Paths paths;
  paths.data = paths.prefix = folder / "prefix";
  for (const char* part : {"common", "on_demand", "include/mlrace", "lib"}) {
    create_directories(paths.prefix / part);
  }
  write_file(paths.prefix / "lib/libmlrace_worker.a", "!<arch>\n");
  write_file(paths.data / "on_demand/main.cpp",
             "#include <mlrace/worker.hpp>\n#include <common/common.hpp>\n"
             "int main() { return kPublic - kCommon; }");
  NativeWorker native;
  native.source = "main.cpp";
  Progress progress;
  Cache cache(folder / "cache", progress);
  const Plan plan;
  const Catalogue catalogue;
  Launcher launcher;
  const SetupContext setup{plan, catalogue, paths, cache, progress, launcher};

  const auto sees_equal_numbers = [&](int in_public, int in_common) {
    write_file(paths.prefix / "include/mlrace/worker.hpp",
               fmt::format("const int kPublic = {};", in_public));
    write_file(paths.data / "common/common.hpp", fmt::format("const int kCommon = {};", in_common));
    Child worker({{compile_source({}, native, paths.prefix, "runtime", setup)}});
    return worker.wait({}).succeeded();
  };
  EXPECT_TRUE(sees_equal_numbers(0, 0));
  EXPECT_FALSE(sees_equal_numbers(1, 0));
  EXPECT_FALSE(sees_equal_numbers(0, 1));
}

}  // namespace
}  // namespace mlrace
