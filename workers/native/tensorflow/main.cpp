// Runs a SavedModel through TensorFlow's C interface.

#include <array>
#include <cstdlib>
#include <cstring>

#include "common/request.hpp"
#include "common/worker_error.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "tensorflow/api.hpp"
#include "tensorflow/signature.hpp"

namespace mlrace::tensorflow {
namespace {

// A serialised ConfigProto. Each inter-op thread computes too, so more than one would exceed the
// limit.
std::string thread_config(int threads) {
  constexpr char kIntraOpThreads = 0x10;  // The keys of fields 2 and 5.
  constexpr char kInterOpThreads = 0x28;
  const auto count = static_cast<unsigned>(threads);
  const auto low_bits = static_cast<char>((count & 0x7FU) | 0x80U);
  const auto high_bits = static_cast<char>(count >> 7U);
  return {kIntraOpThreads, low_bits, high_bits, kInterOpThreads, 1};
}

class SavedModel final : public worker::Runtime {
 public:
  explicit SavedModel(const worker::LoadRequest& request)
      : api_(request.runtime),
        status_(api_.find(kNewStatus)(), api_.find(kDeleteStatus)),
        graph_(api_.find(kNewGraph)(), api_.find(kDeleteGraph)) {
    const std::shared_ptr<Buffer> meta_graph(api_.find(kNewBuffer)(), api_.find(kDeleteBuffer));
    open_session(request, meta_graph.get());

    const bool xla = worker::parse_flag(request, "xla", false);
    const std::string name = xla ? "xla" : "serving_default";
    const auto signature =
        find_signature({static_cast<const char*>(meta_graph->data), meta_graph->length}, name);
    if (!signature) throw worker::Unsupported("the SavedModel has no signature named " + name);
    for (const auto& [input, tensor] : signature->inputs) {
      input_names_.push_back(input);
      feeds_.push_back(find_tensor(tensor));
    }
    for (const auto& [output, tensor] : signature->outputs) {
      output_names_.push_back(output);
      fetches_.push_back(find_tensor(tensor));
    }
    settings_ = {{"device", "cpu"}, {"precision", request.precision}, {"xla", xla}};
  }

  [[nodiscard]] StringMap versions() const override {
    return {{"tensorflow", api_.find(kVersion)()}};
  }
  [[nodiscard]] Settings effective() const override { return settings_; }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    release();
    Shapes shapes;
    for (std::size_t index = 0; index < feeds_.size(); ++index) {
      worker::Input& input = worker::input_named(inputs, input_names_[index]);
      const int type = api_.find(kOperationOutputType)(feeds_[index]);
      input.convert_to(worker::find_type(type, kTypes).dtype);
      const auto rank = static_cast<int>(input.shape.size());
      Tensor* tensor =
          api_.find(kAllocateTensor)(type, input.shape.data(), rank, input.data.size());
      inputs_.emplace_back(tensor, api_.find(kDeleteTensor));
      std::memcpy(api_.find(kTensorData)(tensor), input.data.data(), input.data.size());
      shapes[input.name] = input.shape;
    }
    return shapes;
  }

  void drop_outputs() override { outputs_.clear(); }

  void step() override {
    std::vector<Tensor*> given;
    given.reserve(inputs_.size());
    for (const auto& tensor : inputs_) given.push_back(tensor.get());
    std::vector<Tensor*> made(fetches_.size());
    const auto run = api_.find(kSessionRun);
    run(session_, nullptr, feeds_.data(), given.data(), static_cast<int>(given.size()),
        fetches_.data(), made.data(), static_cast<int>(made.size()), nullptr, 0, nullptr,
        status_.get());
    check_status();
    for (Tensor* tensor : made) outputs_.emplace_back(tensor, api_.find(kDeleteTensor));
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    std::vector<TensorView> tensors(outputs_.size());
    for (std::size_t index = 0; index < tensors.size(); ++index) tensors[index] = output(index);
    return tensors;
  }

  void release() override {
    outputs_.clear();
    inputs_.clear();
  }

 private:
  [[nodiscard]] TensorView output(std::size_t index) const {
    const Tensor* tensor = outputs_[index].get();
    Shape shape(static_cast<std::size_t>(api_.find(kNumDims)(tensor)));
    for (int axis = 0; std::int64_t& extent : shape) extent = api_.find(kDim)(tensor, axis++);
    const char* dtype = worker::find_type(api_.find(kTensorType)(tensor), kTypes).dtype;
    const auto* data = static_cast<const std::byte*>(api_.find(kTensorData)(tensor));
    return {output_names_[index], dtype, shape, {data, api_.find(kTensorByteSize)(tensor)}};
  }

  void open_session(const worker::LoadRequest& request, Buffer* meta_graph) {
    const std::shared_ptr<SessionOptions> options(api_.find(kNewSessionOptions)(),
                                                  api_.find(kDeleteSessionOptions));
    const std::string config = thread_config(request.threads);
    api_.find(kSetConfig)(options.get(), config.data(), config.size(), status_.get());
    check_status();
    const std::array tags{"serve"};
    session_ = api_.find(kLoadSessionFromSavedModel)(options.get(), nullptr,
                                                     request.artifact.c_str(), tags.data(), 1,
                                                     graph_.get(), meta_graph, status_.get());
    check_status();
  }

  void check_status() const {
    using Kind = worker::WorkerError::Kind;
    const int code = api_.find(kGetCode)(status_.get());
    if (code == kOk) return;
    throw worker::WorkerError(code == kResourceExhausted ? Kind::out_of_memory : Kind::error,
                              join(split(api_.find(kMessage)(status_.get()), '\n'), " "));
  }

  // `name` is "OPERATION:N".
  [[nodiscard]] Output find_tensor(const std::string& name) const {
    const std::size_t colon = name.rfind(':');
    Operation* operation =
        api_.find(kGraphOperationByName)(graph_.get(), name.substr(0, colon).c_str());
    if (operation == nullptr) {
      throw worker::Unsupported("the signature has a part that is no tensor");
    }
    return {operation, static_cast<int>(parse_integer(name.substr(colon + 1)).value_or(0))};
  }

  SharedLibrary api_;
  std::shared_ptr<Status> status_;
  std::shared_ptr<Graph> graph_;
  Session* session_ = nullptr;  // For the life of the process.
  Settings settings_;
  std::vector<std::string> input_names_;
  std::vector<std::string> output_names_;
  std::vector<Output> feeds_;
  std::vector<Output> fetches_;
  std::vector<std::shared_ptr<Tensor>> inputs_;
  std::vector<std::shared_ptr<Tensor>> outputs_;
};

std::unique_ptr<worker::Runtime> load(const worker::LoadRequest& request) {
  // As in the Python stacks. TensorFlow reads these as it is loaded.
  setenv("TF_ENABLE_ONEDNN_OPTS", worker::parse_flag(request, "onednn", true) ? "1" : "0", 1);
  setenv("TF_CPP_MIN_LOG_LEVEL", "2", 0);
  setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
  return std::make_unique<SavedModel>(request);
}

}  // namespace
}  // namespace mlrace::tensorflow

int main() {
  return mlrace::worker::serve(mlrace::tensorflow::load,
                               {.tasks = {"forward", "predict"}, .replicas = false});
}
