#include <climits>
#include <deque>
#include <string_view>

#include "common/decoder_inputs.hpp"
#include "onnxruntime/graph.hpp"
#include "onnxruntime/runtime.hpp"

namespace mlrace::ort {
namespace {

constexpr std::string_view kPast = "past_key_values.";

class CachedDecoder final : public worker::Decoder {
 public:
  explicit CachedDecoder(const worker::LoadRequest& request) : graph_(request) {
    logits_ = output_index("logits");
    stays_on_device_.resize(graph_.output_names().size());
    for (const Graph::Port& port : graph_.inputs()) {
      if (!port.name.starts_with(kPast)) continue;
      const std::size_t present = output_index("present." + port.name.substr(kPast.size()));
      present_[port.name] = present;
      stays_on_device_[present] = true;
    }
  }

  [[nodiscard]] StringMap versions() const override { return graph_.versions(); }

  [[nodiscard]] Settings effective() const override {
    Settings settings = graph_.settings();
    for (const Graph::Port& port : graph_.inputs()) {
      if (!present_.contains(port.name)) continue;
      settings["cache_bits"] =
          static_cast<std::int64_t>(CHAR_BIT * worker::find_type(port.type, kTypes).size);
    }
    return settings;
  }

  void reserve(const Capacity& capacity) override {
    rows_ = static_cast<std::int64_t>(capacity.rows);
  }

  void release() override { outputs_.clear(); }

  Logits prefill(Tokens prompts, std::size_t kept) override {
    outputs_.clear();
    past_ = 0;
    return run(prompts, kept);
  }

  Logits advance(Tokens tokens) override { return run(tokens, 1); }

  [[nodiscard]] worker::Profiler* profiler() const override { return graph_.profiler(); }

  std::vector<TensorView> watch(Tokens prompts) override {
    prefill(prompts, 1);
    std::vector<TensorView> tensors;
    tensors.reserve(outputs_.size());
    for (std::size_t index = 0; index < outputs_.size(); ++index)
      tensors.push_back(graph_.reader().read(outputs_[index], graph_.output_names()[index]).at(0));
    return tensors;
  }

 private:
  [[nodiscard]] std::size_t output_index(const std::string& name) const {
    const auto& names = graph_.output_names();
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw worker::Unsupported("the graph has no output " + name);
    return static_cast<std::size_t>(found - names.begin());
  }

  // The cache passes from one call's outputs to the next one's inputs without a copy.
  Logits run(Tokens tokens, std::size_t kept) {
    const worker::DecoderCall call{tokens, rows_, past_, static_cast<std::int64_t>(kept)};
    std::deque<worker::Input> held;  // The values use these in place.
    Values inputs;
    for (const Graph::Port& port : graph_.inputs()) {
      const auto present = present_.find(port.name);
      if (present != present_.end() && past_ > 0) {
        inputs.push_back(outputs_[present->second]);
      } else {
        held.push_back(make_input(port, call));
        inputs.push_back(graph_.maker().tensor(held.back(), port.type));
      }
    }
    outputs_ = graph_.run_bound(inputs, stays_on_device_);
    past_ += call.length();
    return last_positions(graph_.reader().read(outputs_[logits_], "logits").at(0), kept, spare_);
  }

  [[nodiscard]] worker::Input make_input(const Graph::Port& port,
                                         const worker::DecoderCall& call) const {
    if (auto input = call.input(port.name)) return std::move(*input);
    if (port.name == "use_cache_branch") {  // A merged decoder has a branch for each kind of call.
      return {port.name, "BOOL", Shape(port.shape.size(), 1), {static_cast<char>(past_ > 0)}};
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
  std::vector<bool> stays_on_device_;  // For each output.
  std::int64_t rows_ = 1;
  std::int64_t past_ = 0;
  Values outputs_;
  worker::Input spare_;
};

}  // namespace

std::unique_ptr<worker::Decoder> load_decoder(const worker::LoadRequest& request) {
  return std::make_unique<CachedDecoder>(request);
}

}  // namespace mlrace::ort
