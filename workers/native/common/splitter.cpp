#include "common/splitter.hpp"

#include <atomic>
#include <numeric>
#include <utility>

#include "common/request.hpp"
#include "common/thread_team.hpp"
#include "formats/element_type.hpp"
#include "support/units.hpp"
#include "worker/pass.hpp"

namespace mlrace::worker {
namespace {

constexpr const char* kMaskName = "attention_mask";

using Rows = std::span<const std::size_t>;

std::size_t extent_of(const Input& tensor, std::size_t axis) {
  return static_cast<std::size_t>(tensor.shape.at(axis));
}

// Up to the last position of each row that the mask does not hide.
std::vector<std::size_t> lengths_in(const Input& mask) {
  const std::vector<double> values = decode_elements(mask.data, *find_element_type(mask.dtype));
  const std::size_t width = extent_of(mask, 1);
  std::vector<std::size_t> lengths(extent_of(mask, 0), 1);
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (values[at] != 0) lengths[at / width] = at % width + 1;
  }
  return lengths;
}

// Those rows of the tensor, and with a `length`, only that many positions of each.
Input rows_of(const Input& tensor, Rows rows, std::optional<std::size_t> length) {
  const std::size_t stride = tensor.data.size() / extent_of(tensor, 0);
  const std::size_t size = length ? stride / extent_of(tensor, 1) * *length : stride;
  Input part{tensor.name, tensor.dtype, tensor.shape};
  part.shape[0] = std::ssize(rows);
  if (length) part.shape[1] = static_cast<std::int64_t>(*length);
  part.data.resize(rows.size() * size);
  for (std::size_t index = 0; index < rows.size(); ++index)
    std::copy_n(&tensor.data[rows[index] * stride], size, &part.data[index * size]);
  return part;
}

// A row that is short repeats its last position. For generated tokens, that is their padding.
void put_rows(const Input& part, Rows rows, Input& whole) {
  const std::size_t size = part.data.size() / rows.size();
  const std::size_t position = size / extent_of(part, 1);
  const std::size_t stride = whole.data.size() / extent_of(whole, 0);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    char* row = &whole.data[rows[index] * stride];
    std::copy_n(&part.data[index * size], size, row);
    for (std::size_t at = size; at < stride; ++at) row[at] = row[at - position];
  }
}

std::optional<std::size_t> rows_a_split(const StringMap& options) {
  if (!options.contains("split") || options.at("split") == "none") return std::nullopt;
  const std::int64_t rows = parse_integer(options.at("split")).value_or(0);
  if (rows < 1) throw Unsupported("this worker has no split '" + options.at("split") + "'");
  return static_cast<std::size_t>(rows);
}

class Splitter final : public Runtime {
 public:
  Splitter(Streams streams, std::optional<std::size_t> split)
      : streams_(std::move(streams)), split_(split), team_(streams_.size()) {}

  [[nodiscard]] StringMap versions() const override { return streams_.front()->versions(); }

  [[nodiscard]] Settings effective() const override {
    Settings settings = streams_.front()->effective();
    settings["streams"] = std::ssize(streams_);
    if (streams_.size() > 1) settings["threads"] = std::ssize(streams_);
    settings["split"] = static_cast<std::int64_t>(rows_a_part());
    return settings;
  }

  Shapes prepare(std::vector<Input> inputs) override {
    inputs_ = std::move(inputs);
    Shapes shapes;
    for (const Input& input : inputs_) {
      if (input.shape.empty() || input.shape[0] != inputs_[0].shape[0])
        throw Unsupported("the input '" + input.name + "' has no row for each example to split by");
      shapes[input.name] = input.shape;
    }
    is_whole_ = is_one_full_row();
    if (is_whole_) streams_.front()->prepare(std::exchange(inputs_, {}));
    return shapes;
  }

  [[nodiscard]] Profiler* profiler() const override {
    return streams_.size() == 1 ? streams_.front()->profiler() : nullptr;
  }

  void drop_outputs() override {
    output_ = {};
    if (is_whole_) streams_.front()->drop_outputs();
  }

  // The sorting and the copies are this setting's own cost, so they are timed.
  void step() override {
    if (is_whole_) {
      streams_.front()->step();
      return;
    }
    sort_rows();
    std::vector<Input> parts((order_.size() - 1) / rows_a_part() + 1);
    std::atomic<std::size_t> next = 0;
    team_.run([&](std::size_t stream) {
      for (std::size_t part = next++; part < parts.size(); part = next++)
        parts[part] = run_part(part, *streams_[stream]);
    });
    output_ = *std::ranges::max_element(parts, {}, [](const Input& one) { return one.shape[1]; });
    const std::size_t position =
        output_.data.size() / extent_of(output_, 0) / extent_of(output_, 1);
    output_.shape[0] = std::ssize(order_);
    if (is_by_position(parts)) output_.shape[1] = mask_->shape[1];
    output_.data.resize(position * extent_of(output_, 0) * extent_of(output_, 1));
    for (std::size_t part = 0; part < parts.size(); ++part)
      put_rows(parts[part], rows_in(part), output_);
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    if (is_whole_) return streams_.front()->outputs();
    if (output_.data.empty()) return {};
    return {{output_.name, output_.dtype, output_.shape, std::as_bytes(std::span(output_.data))}};
  }

  void release() override {
    for (const auto& stream : streams_) stream->release();
    inputs_.clear();
  }

 private:
  // It needs no copy, and wakes no other stream.
  [[nodiscard]] bool is_one_full_row() {
    if (extent_of(inputs_.at(0), 0) > 1) return false;
    sort_rows();
    return mask_ == nullptr || lengths_[0] == extent_of(*mask_, 1);
  }

  // The longest first, so that the streams end at about the same time.
  void sort_rows() {
    order_.resize(extent_of(inputs_.at(0), 0));
    std::iota(order_.begin(), order_.end(), 0);
    const auto mask = std::ranges::find(inputs_, kMaskName, &Input::name);
    mask_ = mask != inputs_.end() && mask->shape.size() == 2 ? &*mask : nullptr;
    if (mask_ == nullptr) return;
    lengths_ = lengths_in(*mask_);
    std::ranges::stable_sort(order_, std::greater(),
                             [&](std::size_t row) { return lengths_[row]; });
  }

  // Then the output is as wide as the inputs were with their padding. With only two axes and one
  // length, the second axis may as well be the classes.
  [[nodiscard]] bool is_by_position(const std::vector<Input>& parts) const {
    if (mask_ == nullptr) return false;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (extent_of(parts[part], 1) != lengths_[rows_in(part)[0]]) return false;
    }
    return parts.front().shape.size() > 2 || parts.front().shape[1] != parts.back().shape[1];
  }

  [[nodiscard]] std::size_t rows_a_part() const {
    return split_.value_or((order_.size() + streams_.size() - 1) / streams_.size());
  }

  [[nodiscard]] Rows rows_in(std::size_t part) const {
    const Rows rest = std::span(order_).subspan(part * rows_a_part());
    return rest.first(std::min(rest.size(), rows_a_part()));
  }

  Input run_part(std::size_t part, Runtime& stream) const {
    const Rows rows = rows_in(part);
    std::vector<Input> inputs;
    for (const Input& input : inputs_) {
      const bool is_masked = mask_ != nullptr && input.shape == mask_->shape;
      inputs.push_back(
          rows_of(input, rows, is_masked ? std::optional(lengths_[rows[0]]) : std::nullopt));
    }
    stream.prepare(std::move(inputs));
    stream.step();
    const TensorView output = stream.outputs().at(0);
    if (output.shape.size() < 2 || output.shape[0] != std::ssize(rows) || output.data.empty())
      throw Unsupported("the graph's output has no row for each example to split by");
    return copy_of(output, output.name);
  }

  Streams streams_;
  std::optional<std::size_t> split_;
  ThreadTeam team_;
  std::vector<Input> inputs_;
  const Input* mask_ = nullptr;
  std::vector<std::size_t> order_;
  std::vector<std::size_t> lengths_;  // By row.
  Input output_;
  bool is_whole_ = false;
};

}  // namespace

int count_streams(const LoadRequest& request) {
  return parse_option(request, "streams", {{"1", 1}, {"all", request.threads}}, 1);
}

std::unique_ptr<Runtime> split_among(Streams streams, const LoadRequest& request) {
  const std::optional<std::size_t> split = rows_a_split(request.options);
  if (!split && streams.size() == 1) return std::move(streams.front());
  return std::make_unique<Splitter>(std::move(streams), split);
}

}  // namespace mlrace::worker
