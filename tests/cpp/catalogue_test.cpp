#include "fixtures/helpers.hpp"
#include "plan/load_catalogue.hpp"

namespace mlrace {
namespace {

// The message for the real catalogue, with the first `right` in it spelt as `wrong`.
std::string fault_with(const std::string& right, const std::string& wrong) {
  const Path data = Path(MLRACE_SOURCE_DIR) / "data";
  std::string text = read_text_file(data / "catalogue.toml");
  text.replace(text.find(right), right.size(), wrong);
  const TemporaryFolder folder;
  for (const char* name : {"presets", "suites"})
    create_directory_symlink(data / name, folder / name);
  const Path file = folder.file("catalogue.toml", text);
  return complaint_of<Error>([&] { load_catalogue(file.parent_path()); });
}

TEST(Catalogue, MisspeltKeyIsAnErrorInEveryKindOfTable) {
  for (const auto& [right, wrong] : StringMap{{"[preset_origins]", "[preset_orgins]"},
                                              {"\ncompanions =", "\ncompanoins ="},
                                              {"\ndepends_on =", "\ndepend_on ="},
                                              {"when.precision", "when.precison"},
                                              {"\ndefault_for =", "\ndefaults_for ="},
                                              {"\nships =", "\nship ="},
                                              {"{ spinning =", "{ spining ="}}) {
    EXPECT_THAT(
        fault_with(right, wrong),
        testing::ContainsRegex("catalogue.toml:[0-9]+: the key .* is not known here; did you mean"))
        << wrong;
  }
}

TEST(Catalogue, MisspeltValueIsAnError) {
  for (const auto& [right, wrong] :
       StringMap{{R"(tasks = ["forward")", R"(tasks = ["froward")"},
                 {R"(precisions = ["fp32")", R"(precisions = ["fp23")"},
                 {R"(apis = ["low")", R"(apis = ["lwo")"},
                 {R"(devices = ["cpu")", R"(devices = ["cup")"},
                 {R"(environment = "jax")", R"(environment = "jaxx")"},
                 {R"(replaces = "torch")", R"(replaces = "troch")"},
                 {R"(model_types = "flax")", R"(model_types = "flux")"},
                 {R"(["task", "attention",)", R"(["task", "atention",)"},
                 {R"(steps = ["aoti"])", R"(steps = ["atoi"])"},
                 {R"(reads = ["gguf"])", R"(reads = ["guff"])"},
                 {R"(shapes = "dynamic")", R"(shapes = "dynamc")"}}) {
    EXPECT_THAT(fault_with(right, wrong), testing::ContainsRegex("cannot be '.*'; did you mean"))
        << wrong;
  }
}

}  // namespace

}  // namespace mlrace
