#include "domain/plan.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

namespace mlrace {

std::size_t Case::gpu_index() const {
  return static_cast<std::size_t>(parse_integer(device.substr(device.find(':') + 1)).value_or(0));
}

bool Plan::uses_gpu() const { return std::ranges::any_of(cases, &Case::on_gpu); }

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

bool differ_only_in_shape(Case one, const Case& other) {
  one.batch = other.batch;
  one.seq = other.seq;
  one.workload = other.workload;
  return one == other;
}

std::string describe_sample(const Case& spec) {
  if (spec.seq) return fmt::format("seq {}", *spec.seq);
  return spec.image_size ? fmt::format("image {}", *spec.image_size) : "";
}

std::string describe_shape(const Case& spec) {
  const std::string sample = describe_sample(spec);
  return fmt::format("batch {}{}", spec.batch, sample.empty() ? "" : " x " + sample);
}

std::string describe_model(const Case& spec) {
  if (!spec.model) return "";
  return *spec.model + (spec.scale == Scale::small ? " (small scale)" : "");
}

std::string describe(const Case& spec) {
  return fmt::format("{}{}{}", spec.workload ? *spec.workload + ": " : "",
                     spec.model ? describe_model(spec) + ", " : "", describe_shape(spec));
}

}  // namespace mlrace
