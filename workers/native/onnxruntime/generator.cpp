#include <deque>
#include <string_view>

#include "onnxruntime/graph.hpp"
#include "onnxruntime/runtime.hpp"

namespace mlrace::ort {
namespace {

using Numbers = std::vector<std::int64_t>;

constexpr std::string_view kPast = "past_key_values.";

worker::Input matrix(const std::string& name, const Numbers& values, std::int64_t rows) {
  const auto* bytes = reinterpret_cast<const char*>(values.data());
  return {name,
          "I64",
          {rows, std::ssize(values) / rows},
          {bytes, bytes + std::span(values).size_bytes()}};
}

class Generator final : public worker::Runtime {
 public:
  explicit Generator(const worker::LoadRequest& request) : graph_(request) {
    logits_ = output_index("logits");
    for (const Graph::Port& port : graph_.inputs()) {
      if (!port.name.starts_with(kPast)) continue;
      present_[port.name] = output_index("present." + port.name.substr(kPast.size()));
    }
  }

  [[nodiscard]] StringMap versions() const override { return graph_.versions(); }
  [[nodiscard]] Settings effective() const override { return graph_.settings(); }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    const worker::Input& prompt = worker::input_named(inputs, "input_ids");
    const auto tokens = prompt.values<std::int64_t>();
    prompt_.assign(tokens.begin(), tokens.end());
    rows_ = prompt.shape.at(0);
    return {{prompt.name, prompt.shape}};
  }

  void drop_outputs() override {}
  void step() override { throw worker::Unsupported("this graph only generates"); }

  void generate(int new_tokens) override {
    const auto rows = static_cast<std::size_t>(rows_);
    greedy_.begin(rows, new_tokens);
    Numbers tokens = prompt_;
    Values outputs;
    std::int64_t past = 0;
    for (int position = 0; position < new_tokens; ++position) {
      outputs = decode(tokens, past, outputs);
      past += std::ssize(tokens) / rows_;
      const TensorView logits = graph_.reader().read(outputs[logits_], "logits").at(0);
      tokens.resize(rows);
      for (std::size_t row = 0; row < rows; ++row) {
        tokens[row] = greedy_.choose(row, position, last_logits(logits, row));
      }
    }
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override { return greedy_.outputs(); }
  void release() override { greedy_ = {}; }

 private:
  [[nodiscard]] std::size_t output_index(const std::string& name) const {
    const auto& names = graph_.output_names();
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw worker::Unsupported("the graph has no output " + name);
    return static_cast<std::size_t>(found - names.begin());
  }

  // Those of the row's last position. They are valid until the next call.
  std::span<const float> last_logits(const TensorView& logits, std::size_t row) {
    const auto vocabulary = static_cast<std::size_t>(logits.shape.back());
    const std::size_t row_end = (row + 1) * logits.data.size() / static_cast<std::size_t>(rows_);
    const std::size_t size = vocabulary * (logits.dtype == "F32" ? sizeof(float) : 2);
    const auto* last = reinterpret_cast<const char*>(&logits.data[row_end - size]);
    if (logits.dtype == "F32") return {reinterpret_cast<const float*>(last), vocabulary};
    if (!logits.dtype.ends_with("F16")) {
      throw worker::Unsupported("the graph's logits are " + logits.dtype);
    }
    widened_ = {logits.name, logits.dtype, {}, {last, last + size}};
    widened_.convert_to("F32");
    return widened_.values<float>();
  }

  // The cache passes from one call's outputs to the next one's inputs without a copy.
  [[nodiscard]] Values decode(const Numbers& tokens, std::int64_t past,
                              const Values& earlier) const {
    std::deque<worker::Input> held;  // The values use these in place.
    Values inputs;
    for (const Graph::Port& port : graph_.inputs()) {
      const auto present = present_.find(port.name);
      if (present != present_.end() && past > 0) {
        inputs.push_back(earlier[present->second]);
      } else {
        held.push_back(make_input(port, tokens, past));
        inputs.push_back(graph_.maker().tensor(held.back(), port.type));
      }
    }
    return graph_.run(inputs);
  }

  [[nodiscard]] worker::Input make_input(const Graph::Port& port, const Numbers& tokens,
                                         std::int64_t past) const {
    const std::int64_t length = std::ssize(tokens) / rows_;
    if (port.name == "input_ids") return matrix(port.name, tokens, rows_);
    if (port.name == "attention_mask") {  // A prompt has no padding.
      return matrix(port.name, Numbers(static_cast<std::size_t>(rows_ * (past + length)), 1),
                    rows_);
    }
    if (port.name == "position_ids") {
      Numbers positions;
      for (std::int64_t index = 0; index < std::ssize(tokens); ++index) {
        positions.push_back(past + index % length);
      }
      return matrix(port.name, positions, rows_);
    }
    if (port.name == "use_cache_branch") {  // A merged decoder has a branch for each kind of call.
      return {port.name, "BOOL", Shape(port.shape.size(), 1), {static_cast<char>(past > 0)}};
    }
    if (present_.contains(port.name) && port.shape.size() == 4) {  // The cache starts empty.
      return {port.name, "F32", {rows_, port.shape[1], 0, port.shape[3]}};
    }
    throw worker::Unsupported("mlrace cannot make the graph's input " + port.name);
  }

  Graph graph_;
  std::size_t logits_ = 0;
  // For each input of the cache, the output that it comes from.
  std::map<std::string, std::size_t> present_;
  Numbers prompt_;
  std::int64_t rows_ = 0;
  worker::Input widened_;
  worker::Greedy greedy_;
};

}  // namespace

std::unique_ptr<worker::Runtime> load_generator(const worker::LoadRequest& request) {
  return std::make_unique<Generator>(request);
}

}  // namespace mlrace::ort
