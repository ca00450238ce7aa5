#include "workloads/input_trial.hpp"

#include <array>
#include <cmath>

#include "agreement/compare_outputs.hpp"
#include "tasks/inputs.hpp"

namespace mlrace {
namespace {

constexpr const char* kTrialName = " trial of inputs";  // No contender's name starts with a space.

struct Guess {
  const char* description = "";
  ValueRange range;
};

// From the values that test a model best to those that most operators accept.
constexpr auto kGuesses = std::to_array<Guess>({
    {"", {}},
    {"floats between 0 and 1", {.middle = 0.5, .spread = 0.4F, .setting = 0.5}},
    {"floats between 0 and 1, and integers 0 or 1",
     {.middle = 0.5, .spread = 0.4F, .setting = 0.5, .tokens = 2}},
    {"floats between 1 and 2, and integers 1",
     {.middle = 1.5, .spread = 0.4F, .least_token = 1, .tokens = 1}},
    {"floats between 0 and 1, and integers 0",
     {.middle = 0.5, .spread = 0.4F, .setting = 0.5, .tokens = 1}},
});

enum class TrialOutcome {
  numbers,
  nan,
  rejected,   // The model failed on the values.
  too_large,  // It took them for sizes, or the case itself does not fit.
  unrelated,  // It failed for another reason, which the race will report.
};

class InputTrial {
 public:
  InputTrial(const Case& spec, const WorkerSpec& worker, const CaseResources& resources)
      : runner_(kTrialName, worker, spec, resources) {}
  InputTrial(const InputTrial&) = delete;
  InputTrial& operator=(const InputTrial&) = delete;
  ~InputTrial() { runner_.stop(); }

  TrialOutcome run() {
    bool has_started = false;
    try {
      runner_.start();
      has_started = true;
      runner_.call(1);
      const auto outputs = runner_.outputs();
      const bool has_nan = outputs && std::isinf(relative_error(*outputs, *outputs, {}));
      return has_nan ? TrialOutcome::nan : TrialOutcome::numbers;
    } catch (const Failure& failure) {
      runner_.stop();
      return has_started ? classify(failure) : TrialOutcome::unrelated;
    }
  }

  [[nodiscard]] const std::string& first_complaint() const { return first_complaint_; }

 private:
  TrialOutcome classify(const Failure& failure) {
    if (failure.status() == Status::out_of_memory) return TrialOutcome::too_large;
    if (failure.status() != Status::crashed) return TrialOutcome::unrelated;
    if (first_complaint_.empty()) first_complaint_ = failure.what();
    return TrialOutcome::rejected;
  }

  ProcessRunner runner_;
  std::string first_complaint_;
};

}  // namespace

std::optional<Failure> provide_inputs(InputRecipe recipe, const Case& spec,
                                      const WorkerSpec& worker, const CaseResources& resources,
                                      Progress& progress) {
  const auto write = [&](const Guess& guess) {
    recipe.range = guess.range;
    write_inputs(recipe, spec, resources.inputs.value_or(""));
  };
  write(kGuesses.front());
  if (!recipe.is_guesswork) return std::nullopt;

  progress.detail("trying made-up inputs");
  InputTrial trial(spec, worker, resources);
  const Guess* first_to_run = nullptr;
  for (const Guess& guess : kGuesses) {
    const bool is_first = &guess == kGuesses.data();
    if (!is_first) write(guess);
    const TrialOutcome outcome = trial.run();
    if (outcome == TrialOutcome::numbers && !is_first) {
      progress.note(fmt::format("{} fails on the usual made-up values, so it gets {}",
                                describe_model(spec), guess.description));
    }
    if (outcome == TrialOutcome::numbers || outcome == TrialOutcome::unrelated) return std::nullopt;
    if (outcome == TrialOutcome::nan && first_to_run == nullptr) first_to_run = &guess;
  }
  if (first_to_run == nullptr && !trial.first_complaint().empty()) {
    return Failure(Status::unsupported,
                   "the graph does not accept the inputs that mlrace made up, so give it real ones "
                   "with --inputs FILE.npz; it says: {}",
                   trial.first_complaint());
  }
  if (first_to_run != nullptr) {
    progress.note(fmt::format("{} gives NaN for made-up values; give it real ones with --inputs",
                              describe_model(spec)));
  }
  write(first_to_run == nullptr ? kGuesses.front() : *first_to_run);
  return std::nullopt;
}

}  // namespace mlrace
