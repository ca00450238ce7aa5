#include "workloads/predict/case_data.hpp"

#include "quality/batch_outputs.hpp"

namespace mlrace {
namespace {

std::size_t count_timed_batches(const Head& head, const Case& spec) {
  constexpr std::size_t kOfTexts = 8;
  constexpr std::size_t kOfSlowerSteps = 4;
  if (head.generates()) return kOfSlowerSteps;
  if (!head.has_mixed_shapes || spec.seq) return 1;  // All take the same work.
  return head.pads_exactly ? kOfTexts : kOfSlowerSteps;
}

}  // namespace

CaseData::CaseData(const EncodedData& data, const Case& spec, const Signature& model, Sample sample,
                   Path folder)
    : data_(data),
      rows_(spec.batch),
      batches_(data.dataset, {.examples = data.judged,
                              .rows = static_cast<std::size_t>(spec.batch),
                              .length = spec.seq,
                              .most_tokens = model.max_tokens}),
      timed_(batches_.sample(
          std::min(count_timed_batches(data.head, spec), sample.most.value_or(SIZE_MAX)),
          sample.seed)),
      folder_(std::move(folder)) {}

Padding CaseData::padding_for(bool needs_buckets) const {
  return needs_buckets && data_.head.pads_exactly ? Padding::buckets : Padding::longest;
}

const TimedPass& CaseData::pass_for(bool needs_buckets) {
  const Padding padding = padding_for(needs_buckets);
  if (passes_.contains(padding)) return passes_.at(padding);
  TimedPass pass;
  std::vector<Batch> written;
  for (const std::size_t index : timed_) {
    pass.batches.push_back(folder_ / fmt::format("batch-{}-{}.safetensors", passes_.size(), index));
    written.push_back(batches_.write(index, padding, pass.batches.back()));
  }
  pass.strip_padding = [this, written = std::move(written)](const Path& outputs) {
    flatten_pass(outputs, written, data_.head, data_.dataset.encoding());
  };
  return passes_[padding] = std::move(pass);
}

DataUse CaseData::use() const {
  return {.head = data_.head.name,
          .revision = data_.revision,
          .examples = data_.judged,
          .has_labels = data_.labels.has_value(),
          .truncated = data_.dataset.truncated_among(data_.judged),
          .calibration = data_.dataset.size() - data_.judged,
          .batches = timed_.size(),
          .preprocess_ms = to_ms(data_.preprocessing) * rows_,
          .skipped_files = data_.skipped_files};
}

}  // namespace mlrace
