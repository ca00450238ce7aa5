#include "app/recipe.hpp"

#include <limits>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "process/signals.hpp"

namespace mlrace::cli {
namespace {

constexpr OptionSpec kRecipeContender{"contender", "NAME", "Choice",
                                      "Whose recipe (default: the fastest that has one)"};
constexpr OptionSpec kRecipeCase{"case", "N", "Choice",
                                 "Of which case, from 1, where they differ in more than shape"};

int write_recipe(const Invocation& invocation) {
  const Options& options = invocation.options;
  RecipeChoice choice{invocation.operands.front(), options.text(kRecipeContender)};
  if (const auto number = options.integer(kRecipeCase, 1, std::numeric_limits<int>::max()))
    choice.position = *number - 1;
  std::optional<Path> file;
  if (const auto name = options.text(option::kOutput); name && !is_standard_output(*name))
    require_writable(file.emplace(user_path(*name)));
  install_signal_handlers();
  const std::string text = recipe_of_run(
      choice, file ? std::optional(file->parent_path()) : std::nullopt, invocation.context());
  invocation.console.clear();
  if (file) {
    write_file(*file, text);
    invocation.console.note("Wrote " + file->string());
  } else {
    print(text);
  }
  return kSuccess;
}

}  // namespace

Subcommand recipe_command() {
  return {
      "recipe",
      "Write a contender of a stored run as a Python file",
      {"RUN", "A run's id, or last", 1, 1},
      {kRecipeContender, kRecipeCase,
       option::kOutput.described_as("FILE.py", "Output", "Write it there, and not to the screen"),
       option::kVerbose},
      "  mlrace recipe last --output recipe.py\n"
      "  mlrace recipe last --contender jax",
      write_recipe};
}

}  // namespace mlrace::cli
