#include "tune/library_judge.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <numeric>
#include <thread>

#include <fmt/format.h>

#include "answer_json.hpp"
#include "process/signals.hpp"
#include "stats/describe.hpp"
#include "support/random.hpp"
#include "tune/hard_texts.hpp"
#include "tune/same_answer.hpp"

namespace mlrace {
namespace {

// Tokens must be the very same. torchvision resizes with other rounding than Pillow, and a
// spectrogram takes the logarithm of rounding noise.
constexpr double kMostErrorOfMedia = 0.02;
constexpr double kMostErrorOfScores = 2e-3;

Failure differing(const std::string& example, const std::string& what) {
  return {Status::wrong_output, "for {}, {}", example, what};
}

Bundle::Array array_in(TensorFile& file, const std::string& name) {
  const TensorInfo& tensor = file.tensors().at(name);
  const std::vector<double> values = file.values(tensor, 0, tensor.elements);
  return {tensor.shape, {values.begin(), values.end()}};
}

double error_between(const Bundle::Array& expected, const Bundle::Array& actual) {
  if (expected.values.size() != actual.values.size() || expected.shape != actual.shape)
    return HUGE_VAL;
  double distance = 0;
  double length = 0;
  for (std::size_t at = 0; at < expected.values.size(); ++at) {
    distance += std::pow(expected.values[at] - actual.values[at], 2);
    length += std::pow(expected.values[at], 2);
  }
  return distance == 0 ? 0 : std::sqrt(distance / length);
}

// With the model's own pins, if it has needed any.
Path python_of_library(const Checkpoint& checkpoint, const SetupContext& setup,
                       PythonPool& pythons) {
  const PythonNeeds usual = checkpoint.reference_needs.value_or(PythonNeeds());
  const std::string own = checkpoint.signature.head.value_or(Head()).judged_in;
  if (own.empty()) return pythons.for_job(usual, checkpoint.name);
  const PythonNeeds needs = setup.catalogue.needs_of(own);
  pythons.pin_jobs(needs, checkpoint.name, setup.job_pins[{usual.environment, checkpoint.name}]);
  return pythons.for_job(needs, checkpoint.name);
}

}  // namespace

Bundle::Example LibraryJudge::Case::example() const {
  Bundle::Example raw;
  raw.texts = texts;
  raw.prompt = prompt;
  if (!arrays) return raw;
  TensorFile file(*arrays);
  if (array_names == Strings{"array"}) {
    raw.array = array_in(file, "array");
    return raw;
  }
  for (const std::string& input : array_names) raw.inputs[input] = array_in(file, input);
  return raw;
}

LibraryJudge::LibraryJudge(const Checkpoint& checkpoint, const Pipeline& rules,
                           const EncodedData* data, const SetupContext& setup) try
    : setup_(setup),
      model_dir_(checkpoint.folder),
      scratch_(setup.paths.scratch),
      pythons_(setup),
      python_(python_of_library(checkpoint, setup, pythons_)) {
  setup.progress.stage("Asking the model's own library for its answers");
  const mlrace::Case& spec = setup.plan.cases.at(0);
  request_ = {.op = "ask_library",
              .reads = rules.reads,
              .answer = rules.answer,
              .labels = rules.labels,
              .max_tokens = spec.seq ? spec.seq : checkpoint.signature.max_tokens,
              .prompt_name = setup.plan.data.value_or(DataSource()).prompt,
              .batch = spec.batch,
              .output = scratch_.folder()};
  constexpr int kLongest = 4096;  // A model that takes more is not tried past its limit.
  request_.hard_texts = hard_texts(std::min(request_.max_tokens.value_or(kLongest), kLongest));
  if (data != nullptr) request_.examples = sample_of(*data);
  verdicts_ = pythons_.ask<Verdicts>(python_, model_dir_, request_);
} catch (const Failure& failure) {
  throw Error("no bundle of {} can be checked, as its own library fails: {}", checkpoint.name,
              failure.what());
}

// Enough for a library that sorts by length to gain by it.
std::vector<LibraryJudge::Case> LibraryJudge::sample_of(const EncodedData& data) const {
  std::vector<std::size_t> order(data.judged);
  std::iota(order.begin(), order.end(), 0);
  Random(setup_.plan.seed).shuffle(order);
  order.resize(std::min(order.size(), static_cast<std::size_t>(std::max(32, 8 * request_.batch))));

  std::vector<Case> cases;
  for (const std::size_t index : order) {
    const Example example = data.dataset.read(index, 1).at(0);
    Case one{.name = fmt::format("{} of {}", example.place, data.dataset.encoding().name),
             .texts = example.raw.texts,
             .prompt = example.prompt};
    const Path file = scratch_.folder() / fmt::format("example-{}", index);
    std::vector<Example::Input> arrays =
        request_.reads == Medium::arrays ? example.inputs : std::vector<Example::Input>();
    if (example.raw.array) arrays.push_back({"array", *example.raw.array});
    if (example.raw.file) {
      const std::vector<char> content = data.dataset.bytes_of(*example.raw.file);
      write_file(file, std::string(content.begin(), content.end()));
      one.texts = {file};
    } else if (!arrays.empty()) {
      std::deque<std::vector<char>> values;
      std::vector<TensorSpan> tensors;
      for (const auto& [name, tensor] : arrays) {
        tensors.push_back(
            {name, tensor.dtype, tensor.shape,
             std::as_bytes(std::span(values.emplace_back(data.dataset.bytes_of(tensor))))});
        one.array_names.push_back(name);
      }
      write_tensors(one.arrays.emplace(file), tensors);
    }
    // No call of a library takes ready-made tensors in place of a text.
    if (one.arrays || !one.texts.empty()) cases.push_back(std::move(one));
  }
  // A call has one prompt.
  std::ranges::stable_sort(cases, {}, &Case::prompt);
  return cases;
}

bool LibraryJudge::reads_media() const {
  return request_.reads == Medium::image || request_.reads == Medium::audio;
}

std::size_t LibraryJudge::count_hard() const {
  return static_cast<std::size_t>(std::ranges::count(verdicts_.cases, true, &Case::is_hard));
}

void LibraryJudge::check_window(const Case& one, std::size_t index,
                                const std::map<std::string, Bundle::Array>& inputs) const {
  TensorFile file(one.windows[index]);
  const bool is_last_of_several = index > 0 && index + 1 == one.windows.size();
  for (auto [input, actual] : inputs) {
    if (!file.tensors().contains(input)) continue;
    const Bundle::Array expected = array_in(file, input);
    const bool is_whole = file.tensors().at(input).dtype.starts_with('I');
    // A pipeline pads the last window of a text, and gives the prompts of all classes as rows.
    if (is_whole && reads_media()) continue;
    if (is_whole && is_last_of_several && expected.values.size() > actual.values.size()) {
      actual.values.insert(actual.values.end(), expected.values.begin() + std::ssize(actual.values),
                           expected.values.end());
      actual.shape = expected.shape;
    }
    if (error_between(expected, actual) <= (is_whole ? 0 : kMostErrorOfMedia)) continue;
    throw differing(one.name,
                    fmt::format("its {} of {} are not those that {} makes, of {}", input,
                                format_shape(actual.shape), name(), format_shape(expected.shape)));
  }
}

void LibraryJudge::check_inputs(const Bundle& bundle) const {
  for (const Case& one : verdicts_.cases) try {
      throw_if_interrupted();
      if (one.windows.empty()) continue;
      const auto windows = bundle.preprocess(one.example());
      if (windows.size() != one.windows.size())
        throw differing(
            one.name, fmt::format("it makes {}, and {} makes {}",
                                  count_of(windows.size(), "window"), name(), one.windows.size()));
      for (std::size_t index = 0; index < windows.size(); ++index)
        check_window(one, index, windows[index]);
    } catch (const BundleError& error) {
      throw differing(one.name, error.what());
    }
}

void LibraryJudge::check_answers(const Bundle& bundle) const {
  constexpr std::size_t kWidth = 150;
  // Rounding may tip a near tie between two tokens, and all later ones follow from it.
  const bool is_generated =
      request_.answer == AnswerKind::text || request_.answer == AnswerKind::ctc;
  std::size_t allowance = is_generated ? (verdicts_.cases.size() - count_hard()) / 10 : 0;
  for (const Case& one : verdicts_.cases) try {
      throw_if_interrupted();
      if (one.answer.empty()) continue;
      const Json actual =
          answer_json(bundle.predict({one.example()}).at(0), one.answer.contains("outputs"));
      if (has_same_answer(one.answer, actual,
                          reads_media() ? kMostErrorOfMedia : kMostErrorOfScores) ||
          allowance-- > 0)
        continue;
      throw differing(one.name, fmt::format("it answers {}, and {} answers {}",
                                            shorten(dump_json(actual), kWidth), name(),
                                            shorten(dump_json(one.answer), kWidth)));
    } catch (const BundleError& error) {
      throw differing(one.name, error.what());
    }
}

Estimate LibraryJudge::race(const Bundle& bundle, int threads) {
  constexpr int kLeastRounds = 5;
  constexpr int kMostRounds = 30;
  constexpr Seconds kTime{3};
  constexpr Milliseconds kRest{30};  // Until the other side's threads have stopped spinning.
  request_.op = "time_library";
  request_.threads = threads;
  request_.examples = verdicts_.cases;
  std::erase_if(request_.examples, [](const Case& one) { return one.is_hard; });
  if (request_.examples.empty()) return {};
  for (Case& one : request_.examples) one.answer = {};
  setup_.progress.stage("Racing the bundle against " + name());

  using Clock = std::chrono::steady_clock;
  const auto time_library = [&] {
    return pythons_.ask(python_, model_dir_, request_).at("seconds").get<double>();
  };
  // A turn is cut to about a second, but to no less than a batch.
  const auto in_a_second =
      static_cast<std::size_t>(static_cast<double>(request_.examples.size()) / time_library());
  if (reads_media() || request_.batch == 1) {  // Fewer texts in batches would be padded more.
    request_.examples.resize(std::min(
        request_.examples.size(), std::max(in_a_second, static_cast<std::size_t>(request_.batch))));
  }
  std::vector<std::vector<Bundle::Example>> calls;
  for (const Case& one : request_.examples) {
    if (calls.empty() || request_.batch == 1) calls.emplace_back();
    calls.back().push_back(one.example());
  }
  const auto time_bundle = [&] {
    const auto start = Clock::now();
    for (const auto& call : calls) static_cast<void>(bundle.predict(call));
    return Seconds(Clock::now() - start).count();
  };

  time_bundle();
  std::vector<double> ratios;
  for (const auto start = Clock::now();
       std::ssize(ratios) < kLeastRounds ||
       (std::ssize(ratios) < kMostRounds && Clock::now() - start < kTime);) {
    throw_if_interrupted();
    std::this_thread::sleep_for(kRest);
    const double library = time_library();
    std::this_thread::sleep_for(kRest);
    ratios.push_back(library / time_bundle());
  }
  const auto [low, high] = stats::geometric_mean_interval(ratios).value_or(stats::Interval());
  return {std::sqrt(low * high), low, high};
}

}  // namespace mlrace
