#include "common/splitter.hpp"
#include "onnxruntime/graph.hpp"
#include "onnxruntime/runtime.hpp"

namespace mlrace::ort {
namespace {

class Forward final : public worker::Runtime {
 public:
  explicit Forward(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)) {}

  [[nodiscard]] StringMap versions() const override { return graph_->versions(); }
  [[nodiscard]] Settings effective() const override { return graph_->settings(); }
  [[nodiscard]] worker::Profiler* profiler() const override { return graph_->profiler(); }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    release();
    inputs_ = std::move(inputs);
    Shapes shapes;
    for (const Graph::Port& port : graph_->inputs()) values_.push_back(value_for(port, shapes));
    return shapes;
  }

  void drop_outputs() override { outputs_.clear(); }
  void step() override { outputs_ = graph_->run(values_); }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    ValueReader& reader = reader_.emplace(graph_->reader());
    std::vector<TensorView> tensors;
    for (std::size_t index = 0; index < outputs_.size(); ++index) {
      std::ranges::move(reader.read(outputs_[index], graph_->output_names()[index]),
                        std::back_inserter(tensors));
    }
    return tensors;
  }

  void release() override {
    reader_.reset();
    outputs_.clear();
    values_.clear();
    inputs_.clear();
  }

 private:
  // Notes in `fed` the shapes of the inputs that it takes.
  Owned<Value> value_for(const Graph::Port& port, Shapes& fed) {
    const auto tensor = [&](worker::Input& input) {
      fed[input.name] = input.shape;
      return graph_->maker().tensor(input, port.type);
    };
    Values elements;
    for (worker::Input& input : inputs_) {
      if (input.name == port.name + "[" + std::to_string(elements.size()) + "]") {
        elements.push_back(tensor(input));
      }
    }
    if (!elements.empty()) return graph_->maker().sequence(elements);
    return tensor(worker::input_named(inputs_, port.name));
  }

  std::shared_ptr<const Graph> graph_;
  std::vector<worker::Input> inputs_;
  Values values_;
  Values outputs_;
  mutable std::optional<ValueReader> reader_;  // It holds parts of what `outputs` has shown.
};

}  // namespace

std::unique_ptr<worker::Runtime> load_forward(const worker::LoadRequest& request) {
  worker::Streams streams(static_cast<std::size_t>(worker::count_streams(request)));
  worker::LoadRequest of_each = request;
  if (streams.size() > 1) of_each.threads = 1;
  const auto graph = std::make_shared<const Graph>(of_each);
  for (auto& stream : streams) stream = std::make_unique<Forward>(graph);
  return worker::split_among(std::move(streams), request);
}

}  // namespace mlrace::ort
