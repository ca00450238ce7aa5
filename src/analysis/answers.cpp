#include "analysis/answers.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include <fmt/core.h>

#include "domain/case.hpp"
#include "domain/figures.hpp"
#include "stats/pairing.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

using stats::Gap;
using Outcomes = std::vector<const CaseResult*>;

constexpr const char* kAll = "all";
// A model's cases share their launches, and with them the two contenders' offsets.
constexpr double kLaunchMargin = 1.96 * std::numbers::sqrt2 * stats::kLaunchSpread;
// Separate cases are not paired, and a machine drifts by this much between them, besides what the
// yardstick shows.
constexpr double kDriftMargin = 0.1;

const Result* result_of(const CaseResult& outcome, const std::string& name) {
  const auto found = std::ranges::find(outcome.results, name, &Result::name);
  return found == outcome.results.end() ? nullptr : &*found;
}

bool is_timed(const Result* result) {
  return result != nullptr && result->status == Status::ok && result->ratio.value > 0 &&
         result->latency_ms.median > 0;
}

Gap logarithm(const Estimate& estimate) {
  const double value = std::log(estimate.value.value_or(1));
  if (!(estimate.low > 0) || !estimate.high) return {value};
  return {value, stats::Interval{std::log(estimate.low.value_or(1)), std::log(*estimate.high)}};
}

Estimate exponential(const Gap& gap) {
  if (!gap.interval) return {std::exp(gap.value)};
  return {std::exp(gap.value), std::exp(gap.interval->low), std::exp(gap.interval->high)};
}

Gap log_latency(const Result& result) {
  const Latency& latency = result.latency_ms;
  return logarithm({latency.median, latency.low, latency.high});
}

// The size of the log of how much faster the machine itself was for one than for the other.
double drift_between(const Result& one, const Result& other) {
  if (!(one.yardstick_ms > 0 && other.yardstick_ms > 0)) return 0;
  return std::abs(std::log(one.yardstick_ms.value_or(1) / other.yardstick_ms.value_or(1)));
}

Figure figure_for(const Figures& figures, const std::string& key) {
  const auto found = figures.find(key);
  return found == figures.end() ? Figure() : found->second;
}

// "model, batch 1 x seq 8: a and b too_long", if any of `names` was not timed.
std::optional<std::string> why_missing(const CaseResult& outcome, const Strings& names) {
  std::map<std::string, Strings> names_by_status;
  for (const std::string& name : names) {
    const Result* result = result_of(outcome, name);
    if (is_timed(result)) continue;
    const bool has_status = result != nullptr && result->status != Status::ok;
    names_by_status[has_status ? std::string(name_of(result->status)) : "not timed"].push_back(
        name);
  }
  if (names_by_status.empty()) return std::nullopt;
  Strings parts;
  for (const auto& [status, absent] : names_by_status) {
    const bool is_everyone = absent.size() == outcome.results.size();
    parts.push_back(is_everyone ? status : fmt::format("{} {}", enumerate(absent), status));
  }
  return fmt::format("{}: {}", describe(outcome.spec), join(parts, ", "));
}

// One case's part in a comparison.
struct CaseGap {
  const Case* spec = nullptr;
  Gap gap;
  std::string best;
  Figure published;
  std::string published_best;
};

Finding pooled(const std::string& subject, const std::vector<CaseGap>& cells,
               double shared_margin) {
  std::vector<Gap> gaps;
  std::vector<Gap> published;
  for (const CaseGap& cell : cells) {
    gaps.push_back(cell.gap);
    if (cell.published) published.push_back({std::log(*cell.published)});
  }
  Finding finding{subject, exponential(stats::pool(gaps, shared_margin)), cells.size()};
  if (published.size() == cells.size())
    finding.published = exponential(stats::pool(published, 0)).value;
  return finding;
}

// The cells under each key, in the order in which the keys first appear.
auto grouped(const std::vector<CaseGap>& cells, std::string (*key_of)(const Case&)) {
  std::vector<std::pair<std::string, std::vector<CaseGap>>> groups;
  for (const CaseGap& cell : cells) {
    const std::string key = key_of(*cell.spec);
    auto group = std::ranges::find_if(groups, [&](const auto& held) { return held.first == key; });
    if (group == groups.end()) group = groups.insert(group, {key, {}});
    group->second.push_back(cell);
  }
  return groups;
}

std::string subject_of(const Case& spec) { return spec.workload.value_or(spec.model.value_or("")); }

// The finished cases, by what follows a question's title. Those that the plan has both in fp32 and
// with each framework's own default are answered apart, and the rest count for both.
std::vector<std::pair<std::string, Outcomes>> set_ups_of(const Run& run) {
  std::set<std::string> twice;
  for (const Case& spec : run.plan.cases) {
    if (spec.precision == Precision::framework_default) twice.insert(describe(spec));
  }

  Outcomes by_default;
  Outcomes alike;
  for (const auto& [position, outcome] : run.cases) {
    if (!outcome.complete) continue;
    const bool is_default = outcome.spec.precision == Precision::framework_default;
    if (!is_default) alike.push_back(&outcome);
    if (is_default || (!twice.empty() && !twice.contains(describe(outcome.spec))))
      by_default.push_back(&outcome);
  }
  if (twice.empty()) return {{"", alike}};
  return {{", with each framework's own TF32 default", by_default}, {", like for like", alike}};
}

class AnswerBuilder {
 public:
  AnswerBuilder(const Run& run, const Question& question, Outcomes outcomes)
      : run_(run), answer_{question}, outcomes_(std::move(outcomes)) {
    for (const Contender& contender : run.plan.contenders) names_.push_back(contender.name);
  }

  Answer answer() && {
    switch (answer_.question.kind) {
      case QuestionKind::mean:
        answer_means();
        break;
      case QuestionKind::gain:
        answer_gain();
        break;
      case QuestionKind::distilled:
        answer_distilled();
        break;
      case QuestionKind::memory:
        answer_memory();
        break;
    }
    for (Finding& finding : answer_.findings) {
      if (const auto figure = figure_for(answer_.question.figures, finding.subject)) {
        finding.published = figure;
      }
    }
    return std::move(answer_);
  }

 private:
  // Leaves out the other cases.
  Outcomes cases_that_all_ran() {
    Outcomes shared;
    for (const CaseResult* outcome : outcomes_) {
      if (const auto reason = why_missing(*outcome, names_)) {
        answer_.left_out.push_back(*reason);
      } else {
        shared.push_back(outcome);
      }
    }
    return shared;
  }

  // The cases' errors are taken to add up, since a slow spell of the machine spans many of them.
  void answer_means() {
    answer_.unit = "mean ms";
    const Outcomes shared = cases_that_all_ran();
    if (shared.empty()) return;
    for (const std::string& name : names_) {
      const auto mean_of = [&](Figure Latency::* member) -> Figure {
        double sum = 0;
        for (const CaseResult* outcome : shared) {
          const Figure value = result_of(*outcome, name)->latency_ms.*member;
          if (!value) return std::nullopt;
          sum += *value;
        }
        return sum / static_cast<double>(shared.size());
      };
      answer_.findings.push_back(
          {name,
           {mean_of(&Latency::median), mean_of(&Latency::low), mean_of(&Latency::high)},
           shared.size()});
    }
  }

  void answer_gain() {
    answer_.unit = "times as fast";
    const Strings of = in_the_race(answer_.question.of);
    const Strings over = in_the_race(answer_.question.over);
    if (of.empty() || over.empty()) return;
    std::vector<CaseGap> cells;
    for (const CaseResult* outcome : outcomes_) {
      const Result* ours = fastest(*outcome, of);
      const Result* theirs = fastest(*outcome, over);
      if (ours == nullptr || theirs == nullptr) {
        answer_.left_out.push_back(why_missing(*outcome, ours == nullptr ? of : over).value_or(""));
        continue;
      }
      // Each ratio is paired with the leader, which cancels.
      CaseGap& cell = cells.emplace_back(
          CaseGap{&outcome->spec, logarithm(theirs->ratio).then(logarithm(ours->ratio).reversed()),
                  ours->name});
      add_published(cell, of, over);
    }
    if (!cells.empty()) add_gains(cells, /*names_best=*/of.size() > 1);
  }

  // By workload or model, by shape, and over all.
  void add_gains(const std::vector<CaseGap>& cells, bool names_best) {
    const auto subjects = grouped(cells, subject_of);
    for (const auto& [subject, group] : subjects) {
      Finding& finding = answer_.findings.emplace_back(
          pooled(subject, group, group.size() > 1 ? kLaunchMargin : 0));
      if (!names_best || group.size() > 1) continue;
      const CaseGap& cell = group.front();
      finding.remark = cell.best + (cell.published ? "; published: " + cell.published_best : "");
    }
    const double margin = kLaunchMargin / std::sqrt(static_cast<double>(subjects.size()));
    if (subjects.size() > 1 && subjects.size() < cells.size()) {
      for (const auto& [shape, group] : grouped(cells, describe_shape)) {
        answer_.findings.push_back(pooled(shape, group, margin));
      }
    } else if (subjects.size() == 1 && cells.size() > 1) {
      for (const CaseGap& cell : cells)
        answer_.findings.push_back(pooled(describe_shape(*cell.spec), {cell}, 0));
    }
    answer_.findings.push_back(pooled(kAll, cells, cells.size() > 1 ? margin : 0));
  }

  void add_published(CaseGap& cell, const Strings& of, const Strings& over) const {
    const auto times = run_.plan.study.published_ms.find(cell.spec->workload.value_or(""));
    if (times == run_.plan.study.published_ms.end()) return;
    const auto time_of = [&](const std::string& name) {
      return figure_for(times->second, name).value_or(HUGE_VAL);
    };
    const std::string best = std::ranges::min(of, {}, time_of);
    const double theirs = time_of(std::ranges::min(over, {}, time_of));
    if (std::isinf(time_of(best)) || std::isinf(theirs)) return;
    cell.published = theirs / time_of(best);
    cell.published_best = best;
  }

  void answer_distilled() {
    answer_.unit = "of the teacher's time";
    const Question& question = answer_.question;
    for (std::size_t index = 0; index < std::min(question.of.size(), question.over.size());
         ++index) {
      std::vector<CaseGap> cells;
      double drift = 0;
      for (const CaseResult* student : outcomes_) {
        if (student->spec.model != question.of[index]) continue;
        std::vector<Gap> gaps;
        for (const auto& [own, teachers] : with_teachers(*student, question.over[index])) {
          gaps.push_back(log_latency(*own).then(log_latency(*teachers).reversed()));
          drift = std::max(drift, drift_between(*own, *teachers));
        }
        if (!gaps.empty()) cells.push_back({&student->spec, stats::pool(gaps, 0)});
      }
      if (cells.empty()) continue;
      answer_.findings.push_back(pooled(question.of[index], cells, kDriftMargin + drift));
      answer_.findings.back().remark = "against " + question.over[index];
    }
  }

  // The two results of each contender that ran both.
  using Pairs = std::vector<std::pair<const Result*, const Result*>>;
  [[nodiscard]] Pairs with_teachers(const CaseResult& student, const std::string& model) const {
    const auto teacher = std::ranges::find_if(outcomes_, [&](const CaseResult* outcome) {
      Case wanted = student.spec;
      wanted.model = model;
      wanted.workload = outcome->spec.workload;
      return outcome->spec == wanted;
    });
    if (teacher == outcomes_.end()) return {};
    Pairs pairs;
    for (const Result& result : student.results) {
      const Result* other = result_of(**teacher, result.name);
      if (is_timed(&result) && is_timed(other)) pairs.emplace_back(&result, other);
    }
    return pairs;
  }

  // The most often out of memory come first, and then the hungriest.
  void answer_memory() {
    const auto is_on_gpu = [](const CaseResult* outcome) { return outcome->spec.on_gpu(); };
    const bool is_of_card = std::ranges::any_of(outcomes_, is_on_gpu);
    const FigureSpec& peak = is_of_card ? figure::kPeakDevice : figure::kPeakHost;
    answer_.unit = is_of_card ? "peak GPU MiB" : "peak MiB";
    Outcomes shared = outcomes_;
    std::erase_if(shared, [&](const CaseResult* outcome) {
      return why_missing(*outcome, names_).has_value();
    });
    std::vector<std::pair<std::size_t, Finding>> ranked;
    for (const std::string& name : names_) {
      if (outcomes_.empty()) break;
      Finding finding{.subject = name, .cases = shared.size(), .remark = "never ran out"};
      for (const CaseResult* outcome : shared) {
        finding.estimate.value =
            std::max(finding.estimate.value, peak.of(*result_of(*outcome, name)));
      }
      const Outcomes exhausted = out_of_memory(name);
      if (!exhausted.empty()) {
        const CaseResult* smallest = std::ranges::min(
            exhausted, {}, [](const CaseResult* outcome) { return outcome->spec.tokens(); });
        finding.remark = fmt::format("ran out in {}, first on {}",
                                     count_of(exhausted.size(), "case"), describe(smallest->spec));
      }
      ranked.emplace_back(exhausted.size(), finding);
    }
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) {
      return std::pair(entry.first, entry.second.estimate.value);
    });
    for (const auto& entry : ranked) answer_.findings.push_back(entry.second);
  }

  [[nodiscard]] Outcomes out_of_memory(const std::string& name) const {
    Outcomes found = outcomes_;
    std::erase_if(found, [&](const CaseResult* outcome) {
      const Result* result = result_of(*outcome, name);
      return result == nullptr || result->status != Status::out_of_memory;
    });
    return found;
  }

  [[nodiscard]] Strings in_the_race(Strings names) const {
    std::erase_if(names, [&](const std::string& name) { return !contains(names_, name); });
    return names;
  }

  static const Result* fastest(const CaseResult& outcome, const Strings& names) {
    const Result* best = nullptr;
    for (const std::string& name : names) {
      const Result* result = result_of(outcome, name);
      if (is_timed(result) && (best == nullptr || result->ratio.value < best->ratio.value))
        best = result;
    }
    return best;
  }

  const Run& run_;
  Answer answer_;
  Outcomes outcomes_;
  Strings names_;
};

}  // namespace

std::vector<Answer> answer_questions(const Run& run) {
  std::vector<Answer> answers;
  const auto set_ups = set_ups_of(run);
  for (const Question& question : run.plan.study.questions) {
    for (const auto& [name, outcomes] : set_ups) {
      answers.push_back(AnswerBuilder(run, question, outcomes).answer());
      answers.back().question.title += name;
    }
  }
  return answers;
}

}  // namespace mlrace
