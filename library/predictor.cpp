#include "predictor.hpp"

#include <utility>

#include "support/error.hpp"

namespace mlrace::bundle {
namespace {

std::unique_ptr<Encoder> encoder_for(const Pipeline& pipeline, const Graphs& graphs) {
  switch (pipeline.reads) {
    case Medium::text:
    case Medium::pair:
      return text_encoder(pipeline, graphs);
    case Medium::image:
      return image_encoder(pipeline, graphs);
    case Medium::audio:
      return sound_encoder(pipeline, graphs);
    case Medium::arrays:
      break;
  }
  return array_encoder(graphs.model().inputs);
}

constexpr auto length_of = [](const auto& row) { return row.inputs->front().shape.back(); };

void pad_tokens(worker::Input& row, std::int64_t length, const TextRules& rules) {
  const auto missing = static_cast<std::size_t>(length - row.shape.back());
  const std::vector<std::int64_t> pads(missing, row.name == "input_ids" ? rules.pad_token : 0);
  const std::vector<char> bytes = input_of("", "I64", {}, pads).data;
  row.data.insert(rules.pads_left ? row.data.begin() : row.data.end(), bytes.begin(), bytes.end());
  row.shape.back() = length;
}

}  // namespace

Predictor::Predictor(Pipeline pipeline, const Graphs& graphs)
    : pipeline_(std::move(pipeline)),
      encoder_(encoder_for(pipeline_, graphs)),
      ready_made_(array_encoder(graphs.model().inputs)),
      reader_(pipeline_, graphs) {}

std::vector<Bundle::Answer> Predictor::predict(std::span<const Bundle::Example> examples,
                                               const SharedGraph& model) const {
  // Texts are small, and the more of them are sorted at once, the less their batches are padded.
  constexpr std::size_t kBatchesSorted = 64;
  const std::size_t most = pipeline_.batch * (pipeline_.pads_exactly ? kBatchesSorted : 1);
  std::vector<Bundle::Answer> answers;
  std::vector<Encoded> waiting;
  for (std::size_t index = 0; index < examples.size(); ++index) {
    try {
      waiting.push_back(encode(examples[index]));
    } catch (const std::runtime_error& error) {
      if (examples.size() == 1) throw;
      throw Error("example {} of {}: {}", index + 1, examples.size(), error.what());
    }
    if (waiting.size() == most || index + 1 == examples.size())
      answer(std::exchange(waiting, {}), model, answers);
  }
  return answers;
}

Encoded Predictor::encode(const Bundle::Example& example) const {
  return (example.inputs.empty() ? encoder_ : ready_made_)->encode(example);
}

void Predictor::answer(std::span<const Encoded> examples, const SharedGraph& model,
                       std::vector<Bundle::Answer>& answers) const {
  std::vector<std::vector<Bundle::Array>> outputs(examples.size());
  std::vector<Row> rows;
  for (std::size_t index = 0; index < examples.size(); ++index) {
    outputs[index].resize(examples[index].windows.size());
    for (auto output = outputs[index].begin();
         const Encoded::Window& window : examples[index].windows)
      rows.push_back({&window, &*output++});
  }
  if (pipeline_.pads_exactly) std::ranges::stable_sort(rows, std::greater(), length_of);
  for (std::span rest(rows); !rest.empty();) {
    std::size_t count = 1;
    while (count < std::min(pipeline_.batch, rest.size()) &&
           fit_together(rest.front(), rest[count]))
      ++count;
    run(rest.first(count), model);
    rest = rest.subspan(count);
  }
  for (std::size_t index = 0; index < examples.size(); ++index)
    answers.push_back(reader_.read(std::move(outputs[index]), examples[index]));
}

bool Predictor::fit_together(const Row& one, const Row& other) const {
  return pipeline_.pads_exactly || std::ranges::equal(*one.inputs, *other.inputs, {},
                                                      &worker::Input::shape, &worker::Input::shape);
}

// For a graph of fixed shapes, the first rows repeat to fill the batch.
std::vector<worker::Input> Predictor::stack(std::span<const Row> rows) const {
  const std::size_t step = pipeline_.rows.value_or(1);
  const std::size_t count = (rows.size() + step - 1) / step * step;
  std::int64_t length = length_of(*std::ranges::max_element(rows, {}, length_of));
  if (const auto bucket = std::ranges::lower_bound(pipeline_.lengths, length);
      bucket != pipeline_.lengths.end()) {
    length = *bucket;
  }
  std::vector<worker::Input> batch(rows.front().inputs->size());
  for (std::size_t input = 0; input < batch.size(); ++input) {
    worker::Input& whole = batch[input];
    for (std::size_t row = 0; row < count; ++row) {
      worker::Input own = rows[row % rows.size()].inputs->at(input);
      if (pipeline_.pads_exactly) {
        if (own.shape.back() > length) throw Error("its inputs differ in length");
        pad_tokens(own, length, pipeline_.text);
      }
      if (row == 0) {
        whole = std::move(own);
        whole.data.reserve(count * whole.data.size());
      } else {
        whole.data.insert(whole.data.end(), own.data.begin(), own.data.end());
      }
    }
    whole.shape.insert(whole.shape.begin(), static_cast<std::int64_t>(count));
  }
  return batch;
}

void Predictor::run(std::span<const Row> rows, const SharedGraph& model) const {
  worker::Input output = std::move(model.run(stack(rows)).at(0));
  output.convert_to("F32");
  const auto values = output.values<float>();
  const std::int64_t stride = std::ssize(values) / output.shape.at(0);
  const bool is_by_token =
      pipeline_.answer == AnswerKind::entities || pipeline_.answer == AnswerKind::span;
  for (auto start = values.begin(); const Row& row : rows) {
    Shape shape(output.shape.begin() + 1, output.shape.end());
    if (is_by_token) shape.at(0) = length_of(row);
    const std::int64_t size = stride / output.shape.at(1) * shape.at(0);
    *row.output = {std::move(shape), {start, start + size}};
    start += stride;
  }
}

std::vector<Shapes> shapes_to_compile(const Pipeline& pipeline, const Ports& ports) {
  Shapes shapes;
  if (!pipeline.rows) return {shapes};
  for (const auto& [name, dtype, shape] : ports) {
    shapes[name] = shape;
    shapes[name].at(0) = static_cast<std::int64_t>(*pipeline.rows);
  }
  if (pipeline.lengths.empty()) return {shapes};
  std::vector<Shapes> buckets;
  for (const std::int64_t length : pipeline.lengths) {
    for (auto& [name, shape] : shapes) shape.back() = length;
    buckets.push_back(shapes);
  }
  return buckets;
}

}  // namespace mlrace::bundle
