#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>

#include "core/error.hpp"
#include "onnxruntime/api.hpp"
#include "worker/worker.hpp"

namespace mlrace::ort {
namespace {

std::int64_t count_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

std::string option(const worker::LoadRequest& request, const std::string& key,
                   const std::string& otherwise) {
  return request.options.contains(key) ? request.options.at(key) : otherwise;
}

class OnnxRuntime final : public worker::Runtime {
 public:
  explicit OnnxRuntime(const worker::LoadRequest& request)
      : api_(request.runtime),
        environment_(api_.make(kCreateEnv, kReleaseEnv, kLogErrorsOnly, "mlrace")),
        memory_(
            api_.make(kCreateCpuMemoryInfo, kReleaseMemoryInfo, kArenaAllocator, kDefaultMemory)) {
    api_.call(kDisableTelemetryEvents, environment_.get());
    open_session(request);
    const auto inputs = api_.get<std::size_t>(kSessionGetInputCount, session_.get());
    for (std::size_t index = 0; index < inputs; ++index) {
      input_names_.push_back(name_at(kSessionGetInputName, index));
    }
    for (const std::string& name : input_names_) input_name_list_.push_back(name.c_str());
    output_name_ = name_at(kSessionGetOutputName, 0);
  }

  [[nodiscard]] StringMap versions() const override { return {{"onnxruntime", api_.version()}}; }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    release();
    inputs_ = std::move(inputs);
    Shapes shapes;
    for (const std::string& name : input_names_) {
      const auto input = std::ranges::find(inputs_, name, &worker::Input::name);
      if (input == inputs_.end()) {
        throw Failure(Status::unsupported, "the graph needs an input '{}' that is not given", name);
      }
      values_.push_back(api_.make(
          kCreateTensorWithDataAsOrtValue, kReleaseValue, memory_.get(), input->data.data(),
          input->data.size(), input->shape.data(), input->shape.size(),
          input->dtype == "I64" ? ElementType::int64 : ElementType::float32));
      value_list_.push_back(values_.back().get());
      shapes[name] = input->shape;
    }
    return shapes;
  }

  void drop_outputs() override { output_.reset(); }

  void step() override {
    const char* output_name = output_name_.c_str();
    output_ = api_.make(kRun, kReleaseValue, session_.get(), nullptr, input_name_list_.data(),
                        value_list_.data(), value_list_.size(), &output_name, std::size_t{1});
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    if (!output_) return {};
    const auto info =
        api_.make(kGetTensorTypeAndShape, kReleaseTensorTypeAndShapeInfo, output_.get());
    if (api_.get<ElementType>(kGetTensorElementType, info.get()) != ElementType::float32) {
      throw Failure(Status::unsupported, "the graph's output is not fp32");
    }
    Shape shape(api_.get<std::size_t>(kGetDimensionsCount, info.get()));
    api_.call(kGetDimensions, info.get(), shape.data(), shape.size());
    const std::span values(
        static_cast<const float*>(api_.get<void*>(kGetTensorMutableData, output_.get())),
        api_.get<std::size_t>(kGetTensorShapeElementCount, info.get()));
    return {{output_name_, "F32", shape, std::as_bytes(values)}};
  }

  [[nodiscard]] Settings effective() const override { return settings_; }

  void release() override {
    output_.reset();
    value_list_.clear();
    values_.clear();
    inputs_.clear();
  }

 private:
  void open_session(const worker::LoadRequest& request) {
    const std::map<std::string, int> levels{
        {"none", 0}, {"basic", 1}, {"extended", 2}, {"all", 99}};
    const std::string optimization = option(request, "optimization", "all");
    const bool spinning = option(request, "spinning", "true") == "true";
    const auto options = api_.make(kCreateSessionOptions, kReleaseSessionOptions);
    api_.call(kSetSessionGraphOptimizationLevel, options.get(), levels.at(optimization));
    // Left to itself, it sizes its pool by the machine and pins it outside this process's CPUs.
    api_.call(kSetIntraOpNumThreads, options.get(), request.threads);
    api_.call(kAddSessionConfigEntry, options.get(), "session.intra_op.allow_spinning",
              spinning ? "1" : "0");

    // The interface cannot read the pool's size back, but its threads can be counted.
    const std::int64_t threads_before = count_threads();
    session_ = api_.make(kCreateSession, kReleaseSession, environment_.get(),
                         request.artifact.c_str(), options.get());
    settings_ = {
        {"threads", count_threads() - threads_before + 1},
        {"device", "cpu"},  // No other provider is registered, so no node can be elsewhere.
        {"precision", request.precision},  // The graph's own, which is checked as it is made.
        {"optimization", optimization},
        {"spinning", spinning}};
  }

  template <typename Getter>
  [[nodiscard]] std::string name_at(Getter getter, std::size_t index) const {
    auto* allocator = api_.get<Allocator*>(kGetAllocatorWithDefaultOptions);
    char* raw = api_.get<char*>(getter, session_.get(), index, allocator);
    std::string name = raw;
    api_.call(kAllocatorFree, allocator, raw);
    return name;
  }

  Api api_;
  Owned<Environment> environment_;
  Owned<MemoryInfo> memory_;
  Owned<Session> session_;
  Settings settings_;
  Strings input_names_;
  std::vector<const char*> input_name_list_;
  std::string output_name_;

  std::vector<worker::Input> inputs_;
  std::vector<Owned<Value>> values_;
  std::vector<const Value*> value_list_;
  Owned<Value> output_;
};

}  // namespace
}  // namespace mlrace::ort

int main() {
  setenv("ORT_DISABLE_TELEMETRY", "1", 1);
  return mlrace::worker::serve([](const mlrace::worker::LoadRequest& request) {
    return std::make_unique<mlrace::ort::OnnxRuntime>(request);
  });
}
