#include "domain/describe.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "domain/case.hpp"
#include "domain/model.hpp"

namespace mlrace {

std::string describe_precision(const Precision& precision) {
  return precision == Precision::any ? "several precisions" : precision.name();
}

Strings settings_of(const Case& spec) {
  Strings parts{spec.task.name()};
  if (spec.new_tokens) {
    parts.push_back(count_of(static_cast<std::size_t>(*spec.new_tokens), "new token"));
  }
  if (spec.load.is_set() && !spec.new_tokens)
    parts.emplace_back(spec.load.scoring ? "scores" : "embeddings");
  if (spec.load.shared_prefix > 0)
    parts.push_back(fmt::format("a shared prefix of {}", spec.load.shared_prefix));
  if (spec.rank) parts.push_back(fmt::format("rank {}", *spec.rank));
  if (spec.api == Api::high) parts.emplace_back("high-level APIs at their defaults");
  if (spec.precision != Precision::unknown) parts.push_back(describe_precision(spec.precision));
  if (spec.on_gpu()) parts.push_back(spec.device.name());
  if (spec.replicas > 1) parts.push_back(fmt::format("{} replicas", spec.replicas));
  if (spec.threads > 0) parts.push_back(count_of(static_cast<std::size_t>(spec.threads), "thread"));
  return parts;
}

Strings shared_settings(std::span<const Case> cases) {
  Strings shared = cases.empty() ? Strings() : settings_of(cases.front());
  for (const Case& spec : cases) {
    const Strings own = settings_of(spec);
    std::erase_if(shared, [&](const std::string& part) { return !contains(own, part); });
  }
  return shared;
}

std::string own_settings(const Case& spec, const Strings& shared) {
  std::string text;
  for (const std::string& part : settings_of(spec)) {
    if (!contains(shared, part)) text += ", " + part;
  }
  return text;
}

std::string describe_metric(const Quality& quality) {
  if (quality.metric == "ndcg@10") return "nDCG@10";
  std::string name =
      quality.metric.starts_with("f1") ? "F" + quality.metric.substr(1) : quality.metric;
  std::ranges::replace(name, '_', ' ');
  return name;
}

std::string describe_drop(const Quality& quality) {
  const bool is_better = quality.drop.value_or(0) < 0;
  const double change = 100 * std::abs(quality.drop.value_or(0));
  if (quality.is_of_text()) {
    return fmt::format("its perplexity is {:.2f} against the reference's {:.2f}, a {} of {:.2f}%",
                       quality.value.value_or(0), quality.reference.value_or(0),
                       is_better ? "fall" : "rise", change);
  }
  return fmt::format("its {} is {:.1f}% against the reference's {:.1f}%, a {} of {:.2f}%",
                     describe_metric(quality), 100 * quality.value.value_or(0),
                     100 * quality.reference.value_or(0), is_better ? "gain" : "drop", change);
}

std::string describe_bound(const Quality& quality) {
  const double most = quality.drop_bound.value_or(quality.drop_high.value_or(1));
  return fmt::format("{} cannot rule out {:.1f}%",
                     count_of(quality.examples, quality.is_of_text() ? "token" : "example"),
                     std::ceil(1000 * most) / 10);
}

std::string gpu_name(const Machine& machine, const Case& spec) {
  const bool is_known = spec.on_gpu() && spec.gpu_index() < machine.gpus.size();
  return is_known ? machine.gpus[spec.gpu_index()].name : "";
}

std::string describe_hardware(const Run& run) {
  const Machine& machine = run.machine;
  Strings hardware;
  for (const Case& spec : run.plan.cases) {
    const std::string card = gpu_name(machine, spec);
    if (!card.empty() && !contains(hardware, card)) hardware.push_back(card);
  }
  hardware.push_back(machine.cpu.empty() ? "an unknown machine" : machine.cpu);
  if (machine.cores > 0) {
    hardware.back() +=
        fmt::format(" ({})", count_of(static_cast<std::size_t>(machine.cores), "core"));
  }
  return enumerate(hardware);
}

std::string describe_origin(const Run& run) {
  if (!run.imported) return "";
  const auto& [file, format, complete] = *run.imported;
  if (!run.imported->is_foreign()) return fmt::format("Imported from {}.", file);
  return fmt::format("Imported from {} ({}): mlrace neither timed nor checked these figures.{}",
                     file, format,
                     format.starts_with("transformers")
                         ? " The file has one a case, which stands as both mean and median."
                         : "");
}

std::string describe_tags(const StringMap& tags) {
  constexpr std::size_t kShortCommit = 8;
  Strings parts;
  for (const auto& [key, value] : tags) {
    const bool is_hash = value.size() >= kCommitDigits &&
                         value.find_first_not_of("0123456789abcdef") >= kCommitDigits;
    parts.push_back(
        fmt::format("{}={}", key,
                    is_hash ? value.substr(0, kShortCommit) + value.substr(kCommitDigits) : value));
  }
  return join(parts, " ");
}

std::string describe_changes(const Model& model) {
  Strings parts;
  if (model.layers) parts.push_back(count_of(static_cast<std::size_t>(*model.layers), "layer"));
  for (const auto& [key, value] : model.overrides)
    parts.push_back(fmt::format("{}={}", key, value));
  return join(parts, ", ");
}

}  // namespace mlrace
