#include "domain/plan.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "domain/case.hpp"

namespace mlrace {

bool Plan::uses_gpu() const { return std::ranges::any_of(cases, &Case::on_gpu); }

bool Plan::has_users_code() const {
  return std::ranges::any_of(contenders,
                             [](const Contender& one) { return one.script.has_value(); });
}

bool Plan::is_unasked(const std::string& contender) const {
  const auto found = std::ranges::find(contenders, contender, &Contender::name);
  if (found == contenders.end()) return false;
  return found->is_offered || (default_stacks && !found->script && found->pins.empty() &&
                               found->base_name() == found->stack && found->options.empty());
}

std::size_t Plan::lossy_contenders(const Case& spec) const {
  const auto is_lossy = [](const Case& own) { return own.precision != Precision::fp32; };
  return static_cast<std::size_t>(std::ranges::count_if(as_run(spec), is_lossy));
}

std::vector<Case> Plan::as_run(const Case& spec) const {
  std::vector<Case> own;
  own.reserve(contenders.size());
  for (const Contender& contender : contenders) own.push_back(as_run_by(contender, spec));
  return own;
}

Strings Plan::contender_names() const {
  Strings names;
  for (const Contender& contender : contenders) names.push_back(contender.name);
  return names;
}

std::vector<Case> Plan::cases_of(const std::optional<std::string>& model) const {
  std::vector<Case> found;
  std::ranges::copy_if(cases, std::back_inserter(found),
                       [&](const Case& spec) { return spec.model == model; });
  return found;
}

Case as_run_by(const Contender& contender, Case spec) {
  spec.precision = contender.precision.value_or(spec.precision);
  spec.threads = contender.threads.value_or(spec.threads);
  return spec;
}

}  // namespace mlrace
