#include "workloads/predict/data_grader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "process/signals.hpp"
#include "quality/batch_outputs.hpp"
#include "quality/grade.hpp"

namespace mlrace {

DataGrader::DataGrader(const CaseData& data, DataGrades& known, const Case& spec,
                       std::size_t candidates, bool grades_fp32, Detokenizer detokenize,
                       Path scratch, Progress& progress)
    : data_(data),
      scorer_(data.encoded().scorer.get()),
      reference_(known.reference),
      grades_(known.grades),
      key_(fmt::format("{} {} {} ", spec.device.name(), spec.precision.name(), spec.threads)),
      candidates_(candidates),
      grades_fp32_(grades_fp32),
      detokenize_(std::move(detokenize)),
      scratch_(std::move(scratch)),
      progress_(progress) {}

void DataGrader::examine(const std::string& contender, Runner& runner) {
  if (!grades_.contains(key_ + contender)) latest_ = answers_of(contender, runner);
}

Answers DataGrader::answers_of(const std::string& name, Runner& runner) const {
  const std::size_t examples = data_.encoded().judged;
  Answers answers;
  answers.reserve(examples);
  for (std::size_t first = 0, batch = 0; const std::size_t end : ends_of_blocks(examples)) {
    while (answers.size() < end) {
      throw_if_interrupted();
      progress_.detail(
          fmt::format("{} answers example {} of {}", name, answers.size() + 1, examples));
      add_answers(answers, batch++, runner);
    }
    scorer_->finish(std::span(answers).subspan(first, end - first), first, detokenize_);
    first = end;
  }
  return answers;
}

void DataGrader::add_answers(Answers& answers, std::size_t batch_index, Runner& runner) const {
  const auto infer = [&](const Path& inputs) {
    Path outputs = scratch_ / "answers.safetensors";
    runner.infer(inputs, outputs);
    return outputs;
  };
  try {
    const auto [batch, outputs] =
        answer_batch(data_.batches(), batch_index, data_.padding_for(runner.needs_buckets()),
                     *scorer_, scratch_ / "examples.safetensors", infer);
    for (auto example = batch.examples.begin(); const Output& own : outputs) {
      if (std::ranges::any_of(own.values, [](double value) { return std::isnan(value); }))
        throw Error("its output for example {} holds NaN", answers.size() + 1);
      answers.push_back(scorer_->read(own, *example++));
    }
  } catch (const Failure&) {
    throw;
  } catch (const InputError&) {
    throw;
  } catch (const Error& error) {
    throw Failure(Status::wrong_output, "{}", error.what());
  }
}

void DataGrader::ask_reference(Runner& runner) {
  if (reference_ || std::exchange(has_asked_reference_, true)) return;
  try {
    if (!runner.is_running()) runner.start();
    reference_ = answers_of("the reference", runner);
  } catch (const Failure& failure) {
    runner.stop();
    progress_.note(fmt::format("The reference gives no answers: {}", failure.what()));
  }
}

std::optional<Quality> DataGrader::grade(const std::string& contender, bool may_be_reference,
                                         Runner* reference) {
  if (const auto found = grades_.find(key_ + contender); found != grades_.end())
    return found->second;

  const bool is_reference = may_be_reference && !std::exchange(has_asked_reference_, true);
  if (is_reference) reference_ = latest_;
  if (reference != nullptr) ask_reference(*reference);
  const std::optional<Answers>& labels = data_.encoded().labels;
  if (!labels && !reference_) return std::nullopt;

  const Standards standards{labels ? &*labels : nullptr, reference_ ? &*reference_ : nullptr,
                            candidates_};
  Quality quality =
      mlrace::grade(*scorer_, is_reference && reference_ ? *reference_ : latest_, standards);
  if (reference_) show_changes(contender, quality, *reference_);
  for (std::size_t& number : quality.changed)
    number = data_.encoded().dataset.number_of(number - 1);
  return grades_[key_ + contender] = quality;
}

void DataGrader::show_changes(const std::string& contender, const Quality& quality,
                              const Answers& reference) const {
  constexpr std::size_t kMostShown = 3;
  constexpr std::size_t kWidth = 60;
  if (quality.changed.empty()) return;
  const double changed =
      (1 - quality.same_answers.value_or(1)) * static_cast<double>(quality.examples);
  const EncodedData& data = data_.encoded();
  if (data.dataset.encoding().retrieval) {
    progress_.changed_answers(
        contender, {fmt::format("{} changes the first result of {:.0f} of the {} queries.",
                                contender, changed, quality.examples)});
    return;
  }
  if (const auto answer = scorer_->unreadable_answer()) {
    progress_.changed_answers(
        contender, {fmt::format("{} changes the {} of {:.0f} of the {} examples.", contender,
                                *answer, changed, quality.examples)});
    return;
  }
  Strings lines{
      fmt::format("{} changes {:.0f} of the {} answers:", contender, changed, quality.examples)};
  for (const std::size_t number :
       std::span(quality.changed).first(std::min(kMostShown, quality.changed.size()))) {
    const Example example = data.dataset.read(number - 1, 1).at(0);
    const auto show = [&](const Answers& answers) {
      return shorten(scorer_->show(answers[number - 1], example), kWidth);
    };
    lines.push_back(fmt::format(
        "  {}: {} -> {}{}{}", example.place, show(reference), show(latest_),
        data.labels ? fmt::format(" (the label is {})", show(*data.labels)) : "",
        example.preview.empty() ? ""
                                : fmt::format(R"(, for "{}")", shorten(example.preview, kWidth))));
  }
  progress_.changed_answers(contender, lines);
}

}  // namespace mlrace
