#include "analysis/gap.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <span>
#include <tuple>

namespace mlrace {
namespace {

// Only the first number is a layer's. A later one may tell a block's own modules apart.
std::string without_layer(const std::string& path) {
  Strings words = split(path, '.');
  const auto number = std::ranges::find_if(
      words, [](const std::string& word) { return parse_integer(word).has_value(); });
  if (number != words.end()) *number = "*";
  return join(words, ".");
}

Part without_layer(const Part& part) {
  Part like{.name = without_layer(part.name), .kind = part.kind, .phase = part.phase};
  for (const std::string& other : part.fused_with) like.fused_with.push_back(without_layer(other));
  return like;
}

}  // namespace

TimeGap::TimeGap(const CaseResult& outcome, const Explanation& explanation, const Rules& rules) {
  for (const Part& part : explanation.parts) total_.add(part);
  for (const Result& result : outcome.results) {
    if (total_.ms.contains(result.name)) contenders_.push_back(result.name);
  }
  std::ranges::stable_sort(contenders_, {},
                           [&](const std::string& name) { return total_.ms_of(name); });
  if (contenders_.empty()) return;
  const std::string baseline = rules.gate.baseline.value_or("");
  slower_ =
      contains(contenders_, baseline) && baseline != contenders_[0] ? baseline : contenders_.back();
  // Shares of a slight gap that may be noise would run to hundreds of percent.
  constexpr double kSlightGap = 0.1;
  const double least_gap = contains(outcome.verdict.fastest, slower_) ? kSlightGap : 0;
  if (total_.ms_of(slower_) > (1 + least_gap) * total_.ms_of(contenders_[0]))
    faster_ = contenders_[0];
}

double TimeGap::ms_in(const Part& part) const {
  return part.ms_of(slower_) - (faster_ ? part.ms_of(*faster_) : 0);
}

std::vector<Part> TimeGap::sorted(std::vector<Part> parts) const {
  std::ranges::stable_sort(parts, std::greater(),
                           [&](const Part& part) { return std::abs(ms_in(part)); });
  return parts;
}

std::vector<Part> TimeGap::folded(const std::vector<Part>& parts) const {
  constexpr double kOutlierShare = 0.1;
  constexpr double kOutlierFactor = 3;
  std::map<std::tuple<std::string, PartKind, std::optional<std::string>, Strings>,
           std::vector<Part>>
      groups;
  for (const Part& part : parts) {
    const Part like = without_layer(part);
    groups[{like.name, like.kind, like.phase, like.fused_with}].push_back(part);
  }
  std::vector<Part> rows;
  for (auto& [key, layers] : groups) {
    layers = sorted(std::move(layers));
    std::span rest(layers);
    const auto size_of = [&](const Part& part) { return std::abs(share_of(part)); };
    if (rest.size() > 1 &&
        size_of(rest[0]) >
            std::max(kOutlierShare, kOutlierFactor * size_of(rest[(rest.size() + 1) / 2]))) {
      rows.push_back(rest.front());
      rest = rest.subspan(1);
    }
    Part& sum = rows.emplace_back(rest.size() > 1 ? without_layer(rest.front()) : rest.front());
    if (rest.size() == 1) continue;
    for (const Part& layer : rest) sum.add(layer);
  }
  return rows;
}

Figure roofline_share(const Part& part, const CaseResult& outcome, const std::string& contender) {
  constexpr double kMostShare = 1.1;  // Turbo and noise may add this much to a true ceiling.
  const double ms = part.ms_of(contender);
  if (!part.least_ms || *part.least_ms > kMostShare * ms ||
      outcome.precision_of(outcome.result_of(contender)) != Precision::fp32) {
    return std::nullopt;
  }
  return *part.least_ms / ms;
}

std::vector<Part> sum_by_phase(const std::vector<Part>& parts) {
  std::vector<Part> sums;
  for (const Part& part : parts) {
    if (!part.phase) continue;
    const auto found = std::ranges::find(sums, *part.phase, &Part::name);
    (found == sums.end() ? sums.emplace_back(Part{.name = *part.phase}) : *found).add(part);
  }
  return sums;
}

}  // namespace mlrace
