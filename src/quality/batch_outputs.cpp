#include "quality/batch_outputs.hpp"

#include <algorithm>

#include "quality/words.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr const char* kFlatName = "answers";
constexpr double kEndOfAnswer = -1;

// Generated answers differ in length, so the error is the share of tokens that must be edited.
class TokenEditComparator final : public Comparator {
 public:
  [[nodiscard]] double distance(const Path& expected, const Path& actual,
                                const std::optional<Path>& /*inputs*/) const override {
    const std::vector<double> wanted = read_main_output(expected, kFlatName).values;
    const std::size_t edits = edit_distance(read_main_output(actual, kFlatName).values, wanted);
    return static_cast<double>(edits) / static_cast<double>(wanted.size());
  }

  [[nodiscard]] std::string_view measure() const override { return "edits a token"; }
};

}  // namespace

std::vector<Output> outputs_by_example(const Output& output, const Batch& batch,
                                       const Scorer& scorer) {
  const std::size_t least_rank = scorer.is_by_position() ? 3 : 2;
  if (output.shape.size() < least_rank || output.shape[0] < std::ssize(batch.examples)) {
    throw Error("its output is {} for a batch of {}", format_shape(output.shape),
                batch.examples.size());
  }
  const std::int64_t row_size = std::ssize(output.values) / output.shape[0];
  std::vector<Output> parts;
  for (auto row = output.values.begin(); const Example& example : batch.examples) {
    Shape shape(output.shape.begin() + 1, output.shape.end());
    std::int64_t size = row_size;
    if (scorer.is_by_position()) {
      // In proportion, since a speech model has fewer positions than samples.
      shape[0] = (shape[0] * example.length() + batch.length - 1) / batch.length;
      size = row_size / std::max<std::int64_t>(output.shape[1], 1) * shape[0];
    }
    parts.push_back({std::move(shape), {row, row + size}});
    row += row_size;
  }
  return parts;
}

void flatten_pass(const Path& file, const std::vector<Batch>& batches, const Head& head,
                  const Encoding& encoding) {
  const auto scorer = make_scorer(head.answer, encoding);
  const auto is_special = [&](double token) {
    return contains(encoding.special_tokens, static_cast<std::int64_t>(token));
  };
  std::vector<double> values;
  for (std::size_t index = 0; index < batches.size(); ++index) {
    const auto output = read_output(file, fmt::format("batch {}", index));
    if (!output) throw Error("its step did not pass over all the batches");
    for (Output& part : outputs_by_example(*output, batches[index], *scorer)) {
      if (head.generates()) {
        std::erase_if(part.values, is_special);
        part.values.push_back(kEndOfAnswer);
      }
      values.insert(values.end(), part.values.begin(), part.values.end());
    }
  }
  write_tensors(file,
                std::array{TensorSpan{
                    kFlatName, "F64", {std::ssize(values)}, std::as_bytes(std::span(values))}});
}

const Comparator& pass_comparator(const Head& head) {
  static const TokenEditComparator by_edits;
  return head.generates() ? by_edits : tensor_comparator();
}

}  // namespace mlrace
