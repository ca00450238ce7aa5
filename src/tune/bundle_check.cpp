#include "tune/bundle_check.hpp"

#include <chrono>
#include <cmath>

#include "answer_json.hpp"
#include "domain/describe.hpp"
#include "process/signals.hpp"
#include "quality/batch_outputs.hpp"
#include "quality/grade.hpp"
#include "race/worker_pool.hpp"
#include "tune/bundle_answers.hpp"
#include "tune/hard_texts.hpp"

namespace mlrace {
namespace {

// In fp32. A bundle's tokens are the very same, but its libraries decode a JPEG and resample a
// sound with other rounding.
constexpr double kMostErrorOnTokens = 1e-3;
constexpr double kMostErrorOnMedia = 0.05;
// For the same reason a generated text may part, and is then judged by its words.
constexpr double kUsualDropOfGenerated = 0.01;

template <typename... Args>
Failure parting(fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Status::wrong_output, format, std::forward<Args>(args)...);
}

std::string describe_example(const Example& example, const EncodedData& data) {
  constexpr std::size_t kWidth = 60;
  return fmt::format(
      R"({} of {}{})", example.place, data.dataset.encoding().name,
      example.preview.empty() ? "" : fmt::format(R"( ("{}"))", shorten(example.preview, kWidth)));
}

bool reads_text(const Bundle& bundle) {
  return bundle.medium() == Bundle::Medium::text || bundle.medium() == Bundle::Medium::pair;
}

// The bundle and the original, on one set of examples.
class Trial {
 public:
  Trial(const Bundle& bundle, ContenderClient& reference, const EncodedData& data,
        Detokenizer detokenize)
      : bundle_(bundle),
        reference_(reference),
        data_(data),
        detokenize_(std::move(detokenize)),
        scorer_(data.scorer.get()) {}

  void run(const Case& spec, Progress& progress) {
    const Batches batches(data_.dataset, {.examples = data_.judged,
                                          .rows = static_cast<std::size_t>(spec.batch),
                                          .length = spec.seq});
    // Each side's threads spin for a while after a call, and would take the other's cores.
    constexpr Seconds kTurn{1};
    using Clock = std::chrono::steady_clock;
    auto turn_began = Clock::now();
    std::vector<std::pair<Batch, std::vector<Output>>> pending;
    bool is_prepared = false;
    for (std::size_t index = 0; index < batches.size(); ++index) {
      throw_if_interrupted();
      progress.detail(fmt::format("example {} of {}", actual_.size() + 1, data_.judged));
      const auto infer = [&](const Path& inputs) {
        if (!std::exchange(is_prepared, true)) reference_.prepare(spec, inputs, {inputs}).get();
        Path outputs = data_.scratch->folder() / "expected.safetensors";
        reference_.infer(inputs, outputs);
        return outputs;
      };
      auto [batch, expected] = answer_batch(batches, index, Padding::longest, *scorer_,
                                            data_.scratch->folder() / "check.safetensors", infer);
      pending.emplace_back(std::move(batch), std::move(expected));
      if (Clock::now() - turn_began < kTurn && index + 1 < batches.size()) continue;
      for (const auto& [asked, outputs] : std::exchange(pending, {})) compare(asked, outputs);
      turn_began = Clock::now();
    }
    finish_in_blocks(*scorer_, expected_, detokenize_);
    finish_in_blocks(*scorer_, actual_, detokenize_);
  }

  /// Empty for generated tokens, which have no distance.
  [[nodiscard]] Figure error() const {
    return data_.head.generates() ? Figure() : std::sqrt(squared_error_ / squared_size_);
  }

  [[nodiscard]] Quality quality(std::size_t candidates) const {
    Quality found =
        grade(*scorer_, actual_, {data_.labels ? &*data_.labels : nullptr, &expected_, candidates});
    for (std::size_t& number : found.changed) number = data_.dataset.number_of(number - 1);
    return found;
  }

 private:
  [[nodiscard]] std::vector<Bundle::Answer> ask_bundle(const Batch& batch) const try {
    std::vector<Bundle::Example> examples;
    examples.reserve(batch.examples.size());
    for (const Example& example : batch.examples)
      examples.push_back(raw_example(example, data_.dataset));
    return bundle_.predict(examples);
  } catch (const BundleError& error) {
    throw parting("it cannot answer the batch from {} on: {}",
                  describe_example(batch.examples.front(), data_), error.what());
  }

  void compare(const Batch& batch, const std::vector<Output>& expected) {
    const std::vector<Bundle::Answer> answers = ask_bundle(batch);
    if (reads_text(bundle_)) require_same_tokens(batch);
    for (std::size_t row = 0; row < answers.size(); ++row) {
      const Example& example = batch.examples[row];
      const Output actual = output_of(answers[row]);
      if (!data_.head.generates()) add_error(expected[row], actual, example);
      expected_.push_back(scorer_->read(expected[row], example));
      actual_.push_back(scorer_->read(actual, example));
      Prediction finished = actual_.back();
      if (answers[row].text) scorer_->finish({&finished, 1}, 0, detokenize_);
      if (!has_same_words(answers[row], finished, example)) {
        throw parting(R"(its answer to {} is worded otherwise than the model's own "{}")",
                      describe_example(example, data_), scorer_->show(finished, example));
      }
    }
  }

  void require_same_tokens(const Batch& batch) const {
    for (const Example& example : batch.examples) {
      const auto own = bundle_.preprocess(raw_example(example, data_.dataset)).front();
      const auto expected = encoded_example(example, data_.dataset).inputs;
      for (const auto& [name, tokens] : own) {
        if (tokens.values == expected.at(name).values) continue;
        throw parting("its tokenizer reads {} otherwise than the model's own",
                      describe_example(example, data_));
      }
    }
  }

  void add_error(const Output& expected, const Output& actual, const Example& example) {
    if (expected.shape != actual.shape) {
      throw parting("its output for {} is {}, not {}", describe_example(example, data_),
                    format_shape(actual.shape), format_shape(expected.shape));
    }
    for (std::size_t at = 0; at < expected.values.size(); ++at) {
      squared_error_ += std::pow(actual.values[at] - expected.values[at], 2);
      squared_size_ += std::pow(expected.values[at], 2);
    }
  }

  const Bundle& bundle_;
  ContenderClient& reference_;
  const EncodedData& data_;
  Detokenizer detokenize_;
  const Scorer* scorer_;
  Answers expected_;
  Answers actual_;
  double squared_error_ = 0;
  double squared_size_ = std::numeric_limits<double>::min();
};

void require_close(const Trial& trial, const Bundle& bundle, const EncodedData& data) {
  const double limit = is_in_files(bundle.medium()) ? kMostErrorOnMedia : kMostErrorOnTokens;
  if (trial.error().value_or(0) <= limit) return;
  throw parting("its outputs for {} have an error of {:.2g}, over {:g}",
                data.dataset.encoding().name, trial.error().value_or(0), limit);
}

}  // namespace

BundleCheck check_bundle(const Bundle& bundle, const Original& original, const Case& spec,
                         const SetupContext& setup) try {
  setup.progress.stage("Checking the bundle against the original model");

  Case in_fp32 = setup.plan.cases.at(0);
  PythonPool pythons(setup);
  WorkerPool pool(setup.launcher, setup.host_memory, setup.plan.timeout, setup.progress);
  ContenderClient& reference = pool.launch("", launch_of(original.reference, in_fp32)).client;
  reference.load(original.reference, in_fp32).get();
  const auto run_trial = [&](const EncodedData& data) {
    Trial trial(bundle, reference, data, detokenizer_of(original.checkpoint, pythons));
    trial.run(in_fp32, setup.progress);
    if (spec.precision == Precision::fp32) require_close(trial, bundle, data);
    return trial;
  };

  const Trial own = run_trial(original.data);
  BundleCheck check{original.data.judged, 0, own.error(), own.quality(original.candidates)};
  const double limit = setup.plan.rules.max_drop.value_or(kUsualDropOfGenerated);
  const bool is_judged_by_quality = spec.precision != Precision::fp32 || !check.error;
  if (is_judged_by_quality && drops_more_than(check.quality, limit))
    throw parting("{}, over {:g}%", describe_drop(check.quality), 100 * limit);
  if (spec.precision != Precision::fp32 && !is_shown_within(check.quality, limit)) {
    throw parting("{}, and {}, over {:g}%", describe_drop(check.quality),
                  describe_bound(check.quality), 100 * limit);
  }
  if (reads_text(bundle) && !original.has_library) {
    in_fp32.batch = 1;  // A batch would be as long as its over-long text.
    const EncodedData hard = encode_hard_texts(
        original.checkpoint, bundle.medium() == Bundle::Medium::pair, spec, setup, pythons);
    run_trial(hard);
    check.hard_texts = hard.judged;
  }
  return check;
} catch (const BundleError& error) {
  throw parting("{}", error.what());
}

}  // namespace mlrace
