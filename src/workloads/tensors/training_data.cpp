#include "workloads/tensors/training_data.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "workloads/encode.hpp"
#include "workloads/tensors/train_task.hpp"

namespace mlrace {
namespace {

// More labels than this are scores, or texts.
constexpr std::size_t kMostClasses = 30'000;

Encoding encode_for_training(const Preparation& model, const Checkpoint& checkpoint,
                             const DataFiles& files, std::optional<int> seq, const Path& folder,
                             DataUse& use) try {
  const EncodeReply reply =
      encode_examples({.rows = rows_of(files, model.setup.plan),
                       .max_tokens = seq ? seq : checkpoint.signature.max_tokens,
                       .output = folder,
                       .for_training = true},
                      checkpoint, model.setup, model.pythons);
  use = {.head = DataUse::kTraining,
         .revision = files.revision,
         .examples = reply.examples,
         .preprocess_ms = to_ms(reply.seconds_each),
         .skipped_files = reply.skipped};
  return reply.encoding;
} catch (const Failure& failure) {
  throw InputError("{} cannot train on --data: {}", checkpoint.name, failure.what());
}

Tokens tokens_in(TensorFile& file, const std::string& name) {
  const auto found = file.tensors().find(name);
  if (found == file.tensors().end()) return {};
  Tokens tokens;
  for (const double value : file.values(found->second, 0, found->second.elements))
    tokens.push_back(std::llround(value));
  return tokens;
}

}  // namespace

TrainingData::TrainingData(const Preparation& model, const Checkpoint& checkpoint,
                           const DataFiles& files, std::optional<int> seq)
    : scratch_(std::make_unique<Scratch>(model.setup.paths.scratch)),
      recipe_(checkpoint.signature.recipe),
      most_tokens_(checkpoint.signature.max_tokens),
      dataset_(scratch_->folder(),
               encode_for_training(model, checkpoint, files, seq, scratch_->folder(), use_),
               [this](const Example& example) {
                 lacks_labels_ = lacks_labels_ || !example.label;
                 if (example.label && classes_.size() <= kMostClasses)
                   classes_.try_emplace(*example.label, std::ssize(classes_));
               }) {
  if (has_classes()) recipe_.classes = std::ssize(classes_);
  // A file is often sorted by class, and a trainer shuffles it.
  std::vector<std::size_t> order(dataset_.size());
  std::iota(order.begin(), order.end(), 0);
  Random(model.setup.plan.seed).shuffle(order);
  dataset_.rearrange(order);
}

bool TrainingData::has_classes() const {
  return !lacks_labels_ && classes_.size() > 1 && classes_.size() <= kMostClasses;
}

Batches TrainingData::batches(const Case& spec) const {
  return {dataset_,
          {.examples = dataset_.size(),
           .rows = static_cast<std::size_t>(spec.batch),
           .length = spec.seq,
           .most_tokens = most_tokens_}};
}

void TrainingData::write(const Case& spec, std::size_t batch, Padding padding,
                         const Path& file) const {
  const Path bare = scratch_->folder() / "batch.safetensors";
  const std::vector<Example> examples = batches(spec).write(batch, padding, bare).examples;
  TensorFile inputs(bare);
  TokenBatch text{tokens_in(inputs, "input_ids"), tokens_in(inputs, "attention_mask")};
  if (text.mask.empty()) text.mask.assign(text.ids.size(), 1);
  InputWriter writer(recipe_, spec, text);
  for (const std::string& name : recipe_.names) {
    // The decoder of an encoder-decoder learns to go on with the same text.
    const auto found = inputs.tensors().find(name == "decoder_input_ids" ? "input_ids" : name);
    if (found != inputs.tensors().end())
      writer.add(name, found->second.shape, found->second.dtype, inputs.bytes(found->second));
  }
  if (recipe_.classifier_width) {
    add_classifier_weights(writer);
    Tokens labels;
    for (std::size_t row = 0; std::cmp_less(row, spec.batch); ++row) {
      const Example& example = examples[row % examples.size()];
      labels.push_back(has_classes() ? classes_.at(example.label.value_or(Strings()))
                                     : static_cast<std::int64_t>(example.number) % recipe_.classes);
    }
    add_class_labels(writer, std::move(labels));
  } else {
    add_next_token_labels(writer);
  }
  writer.write(file);
}

DataUse TrainingData::use(const Case& spec, std::size_t batches) const {
  DataUse use = use_;
  use.has_labels = has_classes() || !recipe_.classifier_width;
  use.truncated = dataset_.truncated_among(dataset_.size());
  use.batches = batches;
  use.preprocess_ms = use.preprocess_ms.value_or(0) * spec.batch;
  return use;
}

}  // namespace mlrace
