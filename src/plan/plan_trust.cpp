#include "plan/plan_trust.hpp"

#include <algorithm>

#include "plan/api_keys.hpp"
#include "support/paths.hpp"
#include "tasks/run_options.hpp"

namespace mlrace {
namespace {

// Links are followed, since the plan's folder may hold one that leads anywhere.
bool lies_within(const Path& file, const Path& folder) {
  std::error_code error;
  const Path real = weakly_canonical(file, error);
  if (error || is_symlink(real, error)) return false;  // That is a link to a file yet to be made.
  const Path relative = real.lexically_relative(weakly_canonical(folder, error));
  return !relative.empty() && *relative.begin() != "..";
}

void check_plan_output(const PlanFile& file) {
  const std::string output = file.options.text(option::kOutput).value_or("-");
  if (output == "-" || output == "/dev/stdout") return;
  const Path path = user_path(output);
  if (lies_within(path, file.path.parent_path()) || lies_within(path, user_path(""))) return;
  throw InputError("a plan writes only within its own or the current folder; pass --output {}",
                   shell_quote(path.lexically_normal().native()));
}

}  // namespace

void check_plan_file_rights(const PlanFile& file, const Options& flags) {
  const Options& planned = file.options;
  if (planned.has(option::kTrustRemoteCode) && !flags.has(option::kTrustRemoteCode)) {
    planned.reading(option::kTrustRemoteCode, [] {
      throw InputError(
          "a plan cannot trust a model's code; read that code, then pass --trust-remote-code");
    });
  }
  for (const std::string& setting : planned.all(option::kSet)) {
    if (lowercase(setting).find(kKeyOption) == std::string::npos) continue;
    if (contains(flags.all(option::kSet), setting)) continue;
    planned.reading(option::kSet, [] {
      throw InputError(
          "a plan cannot send a variable as a key; move that to --set NAME:{}=VARIABLE",
          kKeyOption);
    });
  }
  if (!flags.has(option::kOutput))
    planned.reading(option::kOutput, [&] { check_plan_output(file); });
}

void check_plan_file_urls(const Plan& plan, const PlanFile& file, const Options& flags) {
  if (!file.options.has(option::kStack)) return;
  const std::string typed = join(flags.all(option::kStack), ",");
  for (const Contender& contender : plan.contenders) {
    const std::string url = contender.url.value_or("");
    if (url.empty() || is_loopback(url) || contender.options.contains(kKeyOption)) continue;
    if (typed.find(url) != std::string::npos || !api_key_of(contender, plan)) continue;
    throw InputError(
        "only the plan names the URL of {0}; to send it your key, pass --set {0}:{1}={2}",
        contender.name, kKeyOption, kKeyVariable);
  }
}

}  // namespace mlrace
