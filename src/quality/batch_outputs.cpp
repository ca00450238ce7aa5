#include "quality/batch_outputs.hpp"

#include <algorithm>
#include <map>

#include "support/error.hpp"
#include "support/words.hpp"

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

using ValuesByName = std::map<std::string, std::vector<double>>;

void add_row(std::span<const double> row, const NamedOutputs& outputs, ValuesByName& values) {
  const NamedOutputs lone{{kFlatName, {std::ssize(row)}}};
  for (const NamedOutput& output : outputs.empty() ? lone : fit_to_row(outputs, std::ssize(row))) {
    const auto size = static_cast<std::size_t>(output.size());
    std::ranges::copy(row.first(size), std::back_inserter(values[output.name]));
    row = row.subspan(size);
  }
}

void write_values(const Path& file, const ValuesByName& values, const Shapes& shapes = {}) {
  std::vector<TensorSpan> tensors;
  for (const auto& [name, own] : values)
    tensors.push_back({name, "F64",
                       shapes.contains(name) ? shapes.at(name) : Shape{std::ssize(own)},
                       std::as_bytes(std::span(own))});
  write_tensors(file, tensors);
}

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

std::pair<Batch, std::vector<Output>> answer_batch(const Batches& batches, std::size_t index,
                                                   Padding padding, const Scorer& scorer,
                                                   const Path& inputs, const Infer& infer) {
  const auto run = [&](const Batch& batch) {
    const Path file = infer(inputs);
    std::vector<Output> outputs =
        outputs_by_example(read_main_output(file, "output"), batch, scorer);
    // The next are new files, since some file systems flush one that is written over.
    std::filesystem::remove(inputs);
    std::filesystem::remove(file);
    return outputs;
  };
  Batch batch = batches.write(index, padding, inputs);
  std::vector<Output> outputs = run(batch);
  for (auto output = outputs.begin(); const Example& example : batch.examples) {
    std::vector<Output> windows{std::move(*output)};
    for (const std::vector<Example::Input>& window : example.later)
      windows.push_back(run(batches.write({Example{.inputs = window}}, padding, inputs)).front());
    *output++ =
        windows.size() == 1 ? std::move(windows.front()) : scorer.join_windows(std::move(windows));
  }
  return {std::move(batch), std::move(outputs)};
}

void part_outputs(const Path& file, const NamedOutputs& outputs) {
  const auto tensors = TensorFile(file).tensors();
  // The user's own stack may have named them itself.
  if (tensors.size() != 1 || tensors.contains(outputs.front().name) ||
      tensors.begin()->second.shape.size() != 2)
    return;
  const Output whole = read_main_output(file, "");
  const auto width = static_cast<std::size_t>(whole.shape[1]);
  ValuesByName values;
  for (std::span rest(whole.values); !rest.empty(); rest = rest.subspan(width))
    add_row(rest.first(width), outputs, values);
  Shapes shapes;
  for (auto& [name, shape] : fit_to_row(outputs, whole.shape[1])) {
    shape.insert(shape.begin(), whole.shape[0]);
    shapes[name] = shape;
  }
  write_values(file, values, shapes);
}

void flatten_pass(const Path& file, const std::vector<Batch>& batches, const Head& head,
                  const Encoding& encoding) {
  const auto scorer = make_scorer(head.answer, encoding);
  const auto is_special = [&](double token) {
    return contains(encoding.special_tokens, static_cast<std::int64_t>(token));
  };
  ValuesByName values;
  for (std::size_t index = 0; index < batches.size(); ++index) {
    const auto output = read_output(file, fmt::format("batch {}", index));
    if (!output) throw Error("its step did not pass over all the batches");
    for (Output& part : outputs_by_example(*output, batches[index], *scorer)) {
      if (head.generates()) {
        std::erase_if(part.values, is_special);
        part.values.push_back(kEndOfAnswer);
      }
      add_row(part.values, encoding.outputs, values);
    }
  }
  write_values(file, values);
}

const Comparator& pass_comparator(const Head& head) {
  static const TokenEditComparator by_edits;
  return head.generates() ? by_edits : tensor_comparator();
}

}  // namespace mlrace
