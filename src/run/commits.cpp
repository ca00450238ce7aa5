#include "run/commits.hpp"

#include "process/child.hpp"
#include "support/paths.hpp"

namespace mlrace {
namespace {

std::optional<std::string> commit_holding(const Path& file) {
  constexpr Seconds kPatience{10};
  const auto git = find_program("git");
  if (!git || file.extension() != ".py") return std::nullopt;
  std::string output;
  try {
    Child child({{*git, "-C", file.parent_path(), "describe", "--always", "--dirty", "--no-abbrev",
                  "--exclude=*"}});
    const Exit exit = child.wait({kPatience, {}, [&](std::string_view text) { output += text; }});
    const Strings lines = split(output, '\n');  // Warnings come first.
    if (exit.succeeded() && !lines.empty()) return lines.back();
  } catch (const Failure&) {
    return std::nullopt;  // A slow file system is no reason to lose the run.
  }
  return std::nullopt;
}

}  // namespace

void tag_with_commits(Plan& plan) {
  Strings seen;
  const auto tag = [&](const std::string& name, const Path& file) {
    const auto commit = commit_holding(file);
    if (!commit || contains(seen, *commit)) return;
    plan.tags.emplace(seen.empty() ? "commit" : "commit:" + name, *commit);
    seen.push_back(*commit);
  };
  for (const Model& model : plan.models) tag(Path(model.location).stem(), model.location);
  for (const Contender& contender : plan.contenders)
    tag(contender.name, contender.script.value_or(""));
}

}  // namespace mlrace
