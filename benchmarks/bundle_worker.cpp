// Enters a bundle in a race, through the library that applications use: --set NAME:folder=DIR

#include <mlrace/bundle.hpp>
#include <mlrace/worker.hpp>

namespace {

using namespace mlrace;

class BundleRuntime final : public worker::Runtime {
 public:
  explicit BundleRuntime(const Path& folder) : bundle_(folder) {}

  [[nodiscard]] StringMap versions() const override { return {}; }
  [[nodiscard]] Settings effective() const override { return {}; }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    held_ = std::move(inputs);
    Shapes shapes;
    for (const worker::Input& input : held_) {
      inputs_[input.name] = {input.shape, input.values<float>()};
      if (input.dtype == "I64") inputs_[input.name].values = input.values<std::int64_t>();
      shapes[input.name] = input.shape;
    }
    return shapes;
  }

  void drop_outputs() override {}
  void step() override { output_ = bundle_.run(inputs_); }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    return {{"output", "F32", output_.shape, std::as_bytes(output_.values)}};
  }

  void release() override {}

 private:
  Bundle bundle_;
  std::vector<worker::Input> held_;
  std::map<std::string, Bundle::Input> inputs_;
  Bundle::Output output_;
};

}  // namespace

int main() {
  const auto load = [](const worker::LoadRequest& request) {
    return std::make_unique<BundleRuntime>(request.options.at("folder"));
  };
  return worker::serve(load, {.tasks = {"forward", "predict"}});
}
