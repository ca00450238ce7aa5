#include "predictor.hpp"

#include <atomic>
#include <bit>
#include <future>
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

const auto length_of = [](const auto& row) { return row.inputs->front().shape.back(); };

void append_padding(worker::Input& whole, std::int64_t tokens, const TextRules& rules) {
  const std::int64_t pad = whole.name == "input_ids" ? rules.pad_token : 0;
  const auto bytes = std::bit_cast<std::array<char, sizeof pad>>(pad);
  for (; tokens > 0; --tokens) whole.data.insert(whole.data.end(), bytes.begin(), bytes.end());
}

bool reads_files(const Pipeline& pipeline) {
  return pipeline.reads == Medium::image || pipeline.reads == Medium::audio;
}

}  // namespace

Predictor::Predictor(Pipeline pipeline, const Graphs& graphs)
    : pipeline_(std::move(pipeline)),
      threads_(static_cast<std::size_t>(std::max(1, graphs.manifest.threads))),
      is_on_gpu_(graphs.manifest.device != "cpu"),
      runs_few_alone_(runs_few_alone(pipeline_, graphs)),
      encoder_(encoder_for(pipeline_, graphs)),
      ready_made_(array_encoder(graphs.model().inputs)),
      reader_(pipeline_, graphs) {}

std::vector<Bundle::Answer> Predictor::predict(std::span<const Bundle::Example> examples,
                                               const SharedGraph& model) const {
  // Texts are small, and the more of them are sorted at once, the less their batches are padded.
  constexpr std::size_t kTextsSorted = 8192;
  constexpr std::size_t kFilesAThread = 4;
  const std::size_t wanted = pipeline_.pads_exactly ? kTextsSorted : kFilesAThread * threads_;
  const std::size_t most = (wanted + pipeline_.batch - 1) / pipeline_.batch * pipeline_.batch;
  std::vector<Bundle::Answer> answers;
  for (std::size_t first = 0; first < examples.size(); first += most)
    answer(encode_part(examples, first, std::min(most, examples.size() - first)), model, answers);
  return answers;
}

// Images and sounds are decoded on all the bundle's threads. Texts would only queue at their graph.
std::vector<Encoded> Predictor::encode_part(std::span<const Bundle::Example> examples,
                                            std::size_t first, std::size_t count) const {
  if (auto together = encoder_->encode_together(examples.subspan(first, count)))
    return std::move(*together);
  std::vector<Encoded> encoded(count);
  std::vector<std::optional<std::string>> faults(count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) try {
        encoded[index] = encode(examples[first + index]);
      } catch (const std::runtime_error& error) {
        faults[index] = error.what();
        next = count;
      }
  };
  std::vector<std::future<void>> helpers(reads_files(pipeline_) ? std::min(threads_, count) - 1
                                                                : 0);
  for (auto& helper : helpers) helper = std::async(std::launch::async, work);
  work();
  for (auto& helper : helpers) helper.get();
  for (std::size_t number = first + 1; const auto& fault : faults) {
    if (fault && examples.size() == 1) throw Error("{}", *fault);
    if (fault) throw Error("example {} of {}: {}", number, examples.size(), *fault);
    ++number;
  }
  return encoded;
}

// The products are near their best rate at so many tokens, and more would only leave the cache.
std::size_t Predictor::rows_at_once(const Row& longest) const {
  constexpr std::size_t kTokensAThread = 512;
  if (pipeline_.rows || !pipeline_.pads_exactly || is_on_gpu_) return pipeline_.batch;
  const auto length = static_cast<std::size_t>(length_of(longest));
  return std::max<std::size_t>(1, kTokensAThread / length) * threads_;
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
    while (count < std::min(rows_at_once(rest.front()), rest.size()) &&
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
std::vector<worker::Input> Predictor::stack(std::span<const Row> rows, std::size_t step) const {
  const std::size_t count = (rows.size() + step - 1) / step * step;
  std::int64_t length = length_of(*std::ranges::max_element(rows, {}, length_of));
  if (const auto bucket = std::ranges::lower_bound(pipeline_.lengths, length);
      bucket != pipeline_.lengths.end()) {
    length = *bucket;
  }
  std::vector<worker::Input> batch;
  for (const worker::Input& first : *rows.front().inputs) {
    const std::size_t input = batch.size();
    worker::Input& whole = batch.emplace_back(worker::Input{first.name, first.dtype, first.shape});
    if (pipeline_.pads_exactly) whole.shape.back() = length;
    whole.shape.insert(whole.shape.begin(), static_cast<std::int64_t>(count));
    whole.data.reserve(count * first.data.size());
    for (std::size_t row = 0; row < count; ++row) {
      const worker::Input& own = rows[row % rows.size()].inputs->at(input);
      const std::int64_t missing = pipeline_.pads_exactly ? length - own.shape.back() : 0;
      if (missing < 0) throw Error("its inputs differ in length");
      if (pipeline_.text.pads_left) append_padding(whole, missing, pipeline_.text);
      whole.data.insert(whole.data.end(), own.data.begin(), own.data.end());
      if (!pipeline_.text.pads_left) append_padding(whole, missing, pipeline_.text);
    }
  }
  return batch;
}

void Predictor::run(std::span<const Row> rows, const SharedGraph& model) const {
  const auto run_in_steps_of = [&](std::size_t step, std::span<const Row> own) {
    model.run(stack(own, step), [&](const auto& outputs) { read_rows(outputs.at(0), own); });
  };
  const std::size_t step = pipeline_.rows.value_or(1);
  // A row takes up to twice as long alone as in a batch.
  if (runs_few_alone_ && 2 * rows.size() <= step) try {
      for (const Row& row : rows) run_in_steps_of(1, {&row, 1});
      return;
    } catch (const worker::Unsupported&) {  // NOLINT(bugprone-empty-catch)
      // The user's own graph may hold its number of rows as a constant.
    }
  run_in_steps_of(step, rows);
}

void Predictor::read_rows(const TensorView& output, std::span<const Row> rows) const {
  std::span values(reinterpret_cast<const float*>(output.data.data()),
                   output.data.size() / sizeof(float));
  worker::Input converted;
  if (output.dtype != "F32") {
    converted = worker::copy_of(output, output.name);
    converted.convert_to("F32");
    values = converted.values<float>();
  }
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

// Texts would need that graph in each of their lengths.
bool runs_few_alone(const Pipeline& pipeline, const Graphs& graphs) {
  return pipeline.rows > 1 && reads_files(pipeline) && graphs.compiles_on_demand();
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
