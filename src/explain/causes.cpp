#include "explain/causes.hpp"

#include <algorithm>
#include <variant>

#include <fmt/format.h>

#include "domain/figures.hpp"

namespace mlrace {
namespace {

constexpr double kNoticeableShare = 0.05;
constexpr double kMuchPadding = 0.2;
// Waking the other threads takes a good part of an operator this short.
constexpr Seconds kShortOperator{15e-6};

template <typename Matches>
Seconds time_where(const CallProfile& profile, Matches matches) {
  Seconds time{};
  for (const OperatorRun& run : profile.operators) time += matches(run) ? run.time : Seconds();
  return time;
}

// As the worker read it back, or as it was set, or else its default.
std::string option_in_use(const Symptoms& symptoms, const std::string& key) {
  const Settings& effective = symptoms.result.effective;
  if (effective.contains(key))
    return std::visit([](const auto& value) { return fmt::to_string(value); }, effective.at(key));
  const StringMap& options = symptoms.contender.options;
  return options.contains(key) ? options.at(key) : symptoms.stack.options.at(key).front();
}

class Proposer {
 public:
  explicit Proposer(const Symptoms& symptoms) : symptoms_(symptoms) {}

  std::vector<Proposal> run() && {
    const Seconds in_all = time_where(symptoms_.profile, [](const OperatorRun&) { return true; });
    const double fallback_share =
        time_where(symptoms_.profile, [](const OperatorRun& run) { return run.is_fallback; }) /
        in_all;
    if (symptoms_.attention_share >= kNoticeableShare) {
      set_options(Cause::unfused_attention,
                  fmt::format("attention takes {} of its time, in separate operators",
                              format_percent(symptoms_.attention_share)));
    }
    if (fallback_share >= kNoticeableShare) {
      set_options(Cause::fallback_kernel, fmt::format("fall-back kernels take {} of its time",
                                                      format_percent(fallback_share)));
    }
    if (symptoms_.padding_share >= kMuchPadding) {
      set_options(Cause::padding, fmt::format("{} of its batches is padding",
                                              format_percent(symptoms_.padding_share)));
    }
    check_graph_breaks();
    check_threads(in_all / symptoms_.profile.operators.size());
    check_precision();
    return std::move(proposals_);
  }

 private:
  Proposal& propose(Cause cause, std::string evidence, std::string flag) {
    const Contender& contender = symptoms_.contender;
    Proposal& made = proposals_.emplace_back(
        Proposal{{contender.name, cause, std::move(evidence), std::move(flag)}, contender});
    made.changed.name = fmt::format("{} against {}", contender.name, name_of(cause));
    return made;
  }

  void set_options(Cause cause, std::string evidence) {
    const auto known = symptoms_.stack.remedies.find(cause);
    if (known == symptoms_.stack.remedies.end()) return;
    Strings flags;
    for (const auto& [key, value] : known->second) {
      if (option_in_use(symptoms_, key) == value) continue;
      flags.push_back("--set " +
                      shell_quote(fmt::format("{}:{}={}", symptoms_.contender.name, key, value)));
    }
    if (flags.empty()) return;
    StringMap& options = propose(cause, std::move(evidence), join(flags, " ")).changed.options;
    for (const auto& [key, value] : known->second) options[key] = value;
  }

  void check_graph_breaks() {
    const auto breaks = setting_of(symptoms_.result.effective, setting::kGraphBreaks).value_or(0);
    if (breaks == 0) return;
    Contender& eager =
        propose(Cause::graph_breaks,
                "its compiled graph has " + count_of(static_cast<std::size_t>(breaks), "break"),
                fmt::format("--stack {}", Catalogue::kReference))
            .changed;
    eager.stack = Catalogue::kReference;
    eager.options.clear();
  }

  void check_threads(Seconds mean_operator) {
    const int threads = symptoms_.spec.threads;
    const bool shares_cores = threads > symptoms_.cores;
    if (threads == 1 || (!shares_cores && mean_operator > kShortOperator)) return;
    const int fewer = shares_cores ? symptoms_.cores : threads / 2;
    propose(Cause::too_many_threads,
            shares_cores ? fmt::format("its {} threads share {} cores", threads, symptoms_.cores)
                         : fmt::format("its operators take {:.0f} microseconds on average",
                                       mean_operator.count() * std::micro::den),
            fmt::format("--threads {}", fewer))
        .changed.threads = fewer;
  }

  void check_precision() {
    if (!symptoms_.emulates_precision || symptoms_.contender.graph) return;
    propose(Cause::emulated_precision,
            "this CPU has no instructions for " + symptoms_.spec.precision.name(),
            fmt::format("--stack {}@fp32", symptoms_.stack.name))
        .changed.precision = Precision::fp32;
  }

  const Symptoms& symptoms_;
  std::vector<Proposal> proposals_;
};

}  // namespace

std::vector<Proposal> propose_remedies(const Symptoms& symptoms) {
  return Proposer(symptoms).run();
}

}  // namespace mlrace
