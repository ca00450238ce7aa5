#include "onnxruntime/graph.hpp"
#include "onnxruntime/runtime.hpp"

namespace mlrace::ort {
namespace {

class Forward final : public worker::Runtime {
 public:
  explicit Forward(const worker::LoadRequest& request) : graph_(request) {}

  [[nodiscard]] StringMap versions() const override { return graph_.versions(); }
  [[nodiscard]] Settings effective() const override { return graph_.settings(); }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    release();
    inputs_ = std::move(inputs);
    Shapes shapes;
    for (const Graph::Port& port : graph_.inputs()) {
      worker::Input& input = worker::input_named(inputs_, port.name);
      values_.push_back(graph_.wrap(input, port));
      shapes[port.name] = input.shape;
    }
    return shapes;
  }

  void drop_outputs() override { outputs_.clear(); }
  void step() override { outputs_ = graph_.run(values_); }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    if (outputs_.empty()) return {};
    return {graph_.view(outputs_.front(), graph_.output_names().front())};
  }

  void release() override {
    outputs_.clear();
    values_.clear();
    inputs_.clear();
  }

 private:
  Graph graph_;
  std::vector<worker::Input> inputs_;
  Values values_;
  Values outputs_;
};

}  // namespace

std::unique_ptr<worker::Runtime> load_forward(const worker::LoadRequest& request) {
  return std::make_unique<Forward>(request);
}

}  // namespace mlrace::ort
