#include "openvino/runtime.hpp"

#include "common/request.hpp"
#include "openvino/api.hpp"
#include "support/units.hpp"

namespace mlrace::openvino {
namespace {

// The release, as in "2026.5.1". Throws LoadError if it is too old.
std::string checked_version(const Api& api) {
  auto version = api.get<Version>(kGetVersion);
  const std::string build = version.build_number;
  api.find(kFreeVersion)(&version);
  std::string release = build.substr(0, build.find('-'));
  if (release >= kOldestRelease) return release;
  throw LoadError("OpenVINO {} is too old; use {} or later", release, kOldestRelease);
}

class OpenVino final : public worker::Runtime {
 public:
  explicit OpenVino(const worker::LoadRequest& request)
      : api_(request.runtime),
        threads_(request.threads),
        precision_(worker::parse_precision(request)),
        precision_name_(request.precision),
        is_static_(
            worker::parse_option(request, "shapes", {{"static", true}, {"dynamic", false}}, true)),
        version_(checked_version(api_)),
        core_(api_.make(kCreateCore, kFreeCore)),
        model_(api_.make(kReadModel, kFreeModel, core_.get(), request.artifact.c_str(), nullptr)) {
    const auto count = api_.get<std::size_t>(kCountInputs, model_.get());
    for (std::size_t index = 0; index < count; ++index) {
      const auto port = api_.make(kGetInput, kFreePort, model_.get(), index);
      names_.push_back(api_.text(kGetPortName, port.get()));
      types_.push_back(api_.get<int>(kGetPortType, port.get()));
    }
  }

  [[nodiscard]] StringMap versions() const override { return {{"openvino", version_}}; }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    inputs_.clear();
    is_bound_ = false;
    Shapes shapes;
    for (std::size_t index = 0; index < names_.size(); ++index) {
      // A SavedModel's tensors are named "x:0".
      const std::string name = names_[index].substr(0, names_[index].rfind(":0"));
      worker::Input& input = inputs_.emplace_back(worker::input_named(inputs, name));
      input.convert_to(worker::find_type(types_[index], kTypes).dtype);
      shapes[name] = input.shape;
    }
    if (is_static_ && shapes != shapes_) forget_compiled();
    shapes_ = shapes;
    return shapes;
  }

  void drop_outputs() override {}

  void step() override {
    if (!inference_) compile();
    if (!is_bound_) bind_inputs();
    api_.check(infer_(inference_.get()));
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    if (!is_bound_) return {};
    // The data stay with the request.
    const auto tensor = api_.make(kGetOutputTensor, kFreeTensor, inference_.get(), std::size_t{0});
    auto extents = api_.get<StaticShape>(kGetTensorShape, tensor.get());
    const Shape shape(extents.dims, extents.dims + extents.rank);
    api_.call(kFreeShape, &extents);
    const int type = api_.get<int>(kGetTensorType, tensor.get());
    const auto* data = static_cast<const std::byte*>(api_.get<void*>(kGetTensorData, tensor.get()));
    const auto size = api_.get<std::size_t>(kGetTensorBytes, tensor.get());
    return {{"output", worker::find_type(type, kTypes).dtype, shape, {data, size}}};
  }

  [[nodiscard]] Settings effective() const override {
    return {{"device", "cpu"},
            {"precision", precision_name_},
            {"computes_in", property("INFERENCE_PRECISION_HINT")},
            {"threads", number_property("INFERENCE_NUM_THREADS")},
            {"streams", number_property("NUM_STREAMS")},
            {"shapes", is_static_ ? "static" : "dynamic"}};
  }

  void release() override {
    forget_compiled();
    inputs_.clear();
  }

 private:
  void forget_compiled() {
    is_bound_ = false;
    inference_.reset();
    compiled_.reset();
  }

  void set_property(const char* key, const std::string& value) const {
    api_.call(kSetProperty, core_.get(), "CPU", key, value.c_str());
  }

  [[nodiscard]] std::string property(const char* key) const {
    return api_.text(kGetProperty, compiled_.get(), key);
  }

  // 0 if it is no number.
  [[nodiscard]] std::int64_t number_property(const char* key) const {
    return parse_integer(property(key)).value_or(0);
  }

  // Gives the model the shapes of the inputs, which lets OpenVINO compile it for just those.
  void fix_shapes() const {
    std::vector<const char*> names;
    std::vector<std::vector<Dimension>> dimensions(inputs_.size());
    std::vector<PartialShape> shapes;
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      for (const std::int64_t extent : inputs_[index].shape) {
        dimensions[index].push_back({extent, extent});
      }
      const std::int64_t rank = std::ssize(dimensions[index]);
      names.push_back(names_[index].c_str());
      shapes.push_back({{rank, rank}, dimensions[index].data()});
    }
    api_.call(kReshape, model_.get(), names.data(), shapes.data(), shapes.size());
  }

  void compile() {
    // Unless it is told, OpenVINO runs fp32 models in bf16 or fp16 where the CPU has them.
    const std::string type = precision_ == worker::Precision::bf16 ? "bf16" : "f32";
    const bool is_exact = precision_ == worker::Precision::fp32;
    set_property("INFERENCE_PRECISION_HINT", type);
    set_property("EXECUTION_MODE_HINT", is_exact ? "ACCURACY" : "PERFORMANCE");
    set_property("PERFORMANCE_HINT", "LATENCY");
    set_property("NUM_STREAMS", "1");
    set_property("INFERENCE_NUM_THREADS", std::to_string(threads_));
    if (is_static_) fix_shapes();
    constexpr std::size_t kNoProperties = 0;
    compiled_ = api_.make(kCompileModel, kFreeCompiledModel, core_.get(), model_.get(), "CPU",
                          kNoProperties);
    if (property("INFERENCE_PRECISION_HINT") != type) {
      throw worker::Unsupported("OpenVINO has no " + type + " on this CPU");
    }
    inference_ = api_.make(kCreateRequest, kFreeRequest, compiled_.get());
  }

  void bind_inputs() {
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      worker::Input& input = inputs_[index];
      const StaticShape shape{std::ssize(input.shape), input.shape.data()};
      const auto tensor =
          api_.make(kWrapTensor, kFreeTensor, types_[index], shape, input.data.data());
      api_.call(kSetInputTensor, inference_.get(), index, tensor.get());
    }
    is_bound_ = true;
  }

  Api api_;
  int (*infer_)(InferRequest*) = api_.find(kInfer);  // Found once, outside the timed step.
  int threads_;
  worker::Precision precision_;
  std::string precision_name_;
  bool is_static_;
  std::string version_;
  std::shared_ptr<Core> core_;
  std::shared_ptr<Model> model_;
  std::vector<std::string> names_;
  std::vector<int> types_;

  std::vector<worker::Input> inputs_;
  Shapes shapes_;
  std::shared_ptr<CompiledModel> compiled_;
  std::shared_ptr<InferRequest> inference_;
  bool is_bound_ = false;
};

}  // namespace

std::unique_ptr<worker::Runtime> load(const worker::LoadRequest& request) {
  return std::make_unique<OpenVino>(request);
}

}  // namespace mlrace::openvino
