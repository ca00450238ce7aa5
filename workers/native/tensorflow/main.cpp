// Runs a SavedModel through TensorFlow's C interface, which is loaded at run time.

#include <array>
#include <cstdlib>
#include <cstring>

#include "domain/failure.hpp"
#include "machine/shared_library.hpp"
#include "tensorflow/signature.hpp"
#include "worker/type_codes.hpp"

namespace mlrace::tensorflow {
namespace {

using Object = std::shared_ptr<void>;

struct Endpoint {
  void* operation;
  int index;
};

struct Buffer {
  const char* data;
  std::size_t length;
};

constexpr auto kTypes = std::to_array<worker::TypeCode>({{1, "F32", 4},
                                                         {2, "F64", 8},
                                                         {3, "I32", 4},
                                                         {9, "I64", 8},
                                                         {10, "BOOL", 1},
                                                         {14, "BF16", 2},
                                                         {19, "F16", 2}});

// A ConfigProto. Each inter-op thread computes too, so more than one would exceed the limit.
std::string thread_config(int threads) {
  const auto count = static_cast<unsigned>(threads);
  return {'\x10', static_cast<char>((count & 0x7FU) | 0x80U), static_cast<char>(count >> 7U),
          '\x28', 1};
}

class SavedModel final : public worker::Runtime {
 public:
  explicit SavedModel(const worker::LoadRequest& request)
      : library_(request.runtime),
        status_(make("TF_DeleteStatus", "TF_NewStatus")),
        graph_(make("TF_DeleteGraph", "TF_NewGraph")) {
    const Object options = make("TF_DeleteSessionOptions", "TF_NewSessionOptions");
    const std::string config = thread_config(request.threads);
    call<void>("TF_SetConfig", options.get(), config.data(), config.size(), status_.get());
    check();
    const Object meta_graph = make("TF_DeleteBuffer", "TF_NewBuffer");
    const std::array tags{"serve"};
    session_ = call<void*>("TF_LoadSessionFromSavedModel", options.get(), nullptr,
                           request.artifact.c_str(), tags.data(), 1, graph_.get(), meta_graph.get(),
                           status_.get());
    check();

    const bool xla = request.option("xla", "false") == "true";
    const std::string name = xla ? "xla" : "serving_default";
    const auto [data, length] = *static_cast<const Buffer*>(meta_graph.get());
    const auto signature = find_signature({data, length}, name);
    if (!signature) throw worker::Unsupported("the SavedModel has no signature named " + name);
    for (const auto& [input, tensor] : signature->inputs) {
      input_names_.push_back(input);
      feeds_.push_back(endpoint(tensor));
    }
    for (const auto& [output, tensor] : signature->outputs) fetches_.push_back(endpoint(tensor));
    settings_ = {{"device", "cpu"}, {"precision", request.precision}, {"xla", xla}};
  }

  [[nodiscard]] StringMap versions() const override {
    return {{"tensorflow", call<const char*>("TF_Version")}};
  }
  [[nodiscard]] Settings effective() const override { return settings_; }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    release();
    Shapes shapes;
    for (std::size_t index = 0; index < feeds_.size(); ++index) {
      worker::Input& input = worker::input_named(inputs, input_names_[index]);
      const int type = call<int>("TF_OperationOutputType", feeds_[index]);
      input.convert_to(worker::type_with(type, kTypes).dtype);
      const Object& tensor = inputs_.emplace_back(
          make("TF_DeleteTensor", "TF_AllocateTensor", type, input.shape.data(),
               static_cast<int>(input.shape.size()), input.data.size()));
      std::memcpy(call<void*>("TF_TensorData", tensor.get()), input.data.data(), input.data.size());
      shapes[input.name] = input.shape;
    }
    return shapes;
  }

  void drop_outputs() override { outputs_.clear(); }

  void step() override {
    std::vector<void*> given;
    given.reserve(inputs_.size());
    for (const Object& tensor : inputs_) given.push_back(tensor.get());
    std::vector<void*> made(fetches_.size());
    call<void>("TF_SessionRun", session_, nullptr, feeds_.data(), given.data(),
               static_cast<int>(given.size()), fetches_.data(), made.data(),
               static_cast<int>(made.size()), nullptr, 0, nullptr, status_.get());
    check();
    for (void* tensor : made) outputs_.push_back(own(tensor, "TF_DeleteTensor"));
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    if (outputs_.empty()) return {};
    void* tensor = outputs_.front().get();
    Shape shape(static_cast<std::size_t>(call<int>("TF_NumDims", tensor)));
    for (int axis = 0; std::int64_t& extent : shape)
      extent = call<std::int64_t>("TF_Dim", tensor, axis++);
    return {{"output",
             worker::type_with(call<int>("TF_TensorType", tensor), kTypes).dtype,
             shape,
             {call<const std::byte*>("TF_TensorData", tensor),
              call<std::size_t>("TF_TensorByteSize", tensor)}}};
  }

  void release() override {
    outputs_.clear();
    inputs_.clear();
  }

 private:
  template <typename Result, typename... Arguments>
  // NOLINTNEXTLINE(modernize-use-nodiscard): some functions return nothing.
  Result call(const char* name, Arguments... arguments) const {
    return library_.function<Result(Arguments...)>(name)(arguments...);
  }

  [[nodiscard]] Object own(void* object, const char* free) const {
    return {object, library_.function<void(void*)>(free)};
  }

  template <typename... Arguments>
  [[nodiscard]] Object make(const char* free, const char* name, Arguments... arguments) const {
    return own(call<void*>(name, arguments...), free);
  }

  void check() const {
    constexpr int kResourceExhausted = 8;
    const int code = call<int>("TF_GetCode", status_.get());
    if (code == 0) return;
    throw Failure(code == kResourceExhausted ? Status::out_of_memory : Status::crashed, "{}",
                  join(split(call<const char*>("TF_Message", status_.get()), '\n'), " "));
  }

  [[nodiscard]] Endpoint endpoint(const std::string& tensor) const {
    const std::size_t colon = tensor.rfind(':');
    void* operation =
        call<void*>("TF_GraphOperationByName", graph_.get(), tensor.substr(0, colon).c_str());
    if (operation == nullptr)
      throw worker::Unsupported("the signature has a part that is no tensor");
    return {operation, static_cast<int>(parse_integer(tensor.substr(colon + 1)).value_or(0))};
  }

  SharedLibrary library_;
  Object status_;
  Object graph_;
  void* session_ = nullptr;  // For the life of the process.
  Settings settings_;
  Strings input_names_;
  std::vector<Endpoint> feeds_;
  std::vector<Endpoint> fetches_;
  std::vector<Object> inputs_;
  std::vector<Object> outputs_;
};

}  // namespace
}  // namespace mlrace::tensorflow

int main() {
  return mlrace::worker::serve([](const mlrace::worker::LoadRequest& request) {
    // As in the Python stacks. TensorFlow reads these as it is loaded.
    setenv("TF_ENABLE_ONEDNN_OPTS", request.option("onednn", "true") == "true" ? "1" : "0", 1);
    setenv("TF_CPP_MIN_LOG_LEVEL", "2", 0);
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
    return std::make_unique<mlrace::tensorflow::SavedModel>(request);
  });
}
