#include "domain/case.hpp"

#include <fmt/format.h>

namespace mlrace {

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
  std::string load = fmt::format("batch {}", spec.batch);
  if (spec.load.rate) load = fmt::format("{:g} requests/s", *spec.load.rate);
  if (spec.load.concurrency) load = fmt::format("concurrency {}", *spec.load.concurrency);
  if (spec.load.seeks_max_rate) load = "highest rate";
  return sample.empty() ? load : fmt::format("{} x {}", load, sample);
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
