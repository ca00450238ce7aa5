#include "openvino/runtime.hpp"

#include "common/request.hpp"
#include "openvino/api.hpp"
#include "support/text.hpp"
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

// OpenVINO has one error code for all that it cannot do with a graph, and for a lack of memory.
template <typename Action>
auto or_unsupported(Action action) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()).find("alloc") != std::string_view::npos) throw;
    throw worker::Unsupported(join(split(error.what(), '\n'), " "));
  }
}

// A graph that came from TensorFlow has the output's index after each name.
std::string plain_name(const std::string& name) {
  return name.ends_with(":0") ? name.substr(0, name.size() - 2) : name;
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
        resets_state_(worker::parse_flag(request, "reset_state", false)),
        keeps_buckets_(worker::parse_flag(request, "buckets", false)),
        version_(checked_version(api_)),
        core_(api_.make(kCreateCore, kFreeCore)),
        model_(or_unsupported([&] {
          return api_.make(kReadModel, kFreeModel, core_.get(), request.artifact.c_str(), nullptr);
        })) {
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
      const bool is_given = std::ranges::count(inputs, names_[index], &worker::Input::name) > 0;
      const std::string name = is_given ? names_[index] : plain_name(names_[index]);
      worker::Input& input = inputs_.emplace_back(worker::input_named(inputs, name));
      input.convert_to(worker::find_type(types_[index], kTypes).dtype);
      shapes[name] = input.shape;
    }
    if (is_static_ && shapes != shapes_) switch_to(shapes);
    shapes_ = shapes;
    return shapes;
  }

  // The C interface cannot reset a request's state, but a new request starts without any.
  void drop_outputs() override {
    if (!resets_state_ || !inference_) return;
    inference_ = api_.make(kCreateRequest, kFreeRequest, compiled_.get());
    bind_inputs();
  }

  void step() override {
    if (!inference_) compile();
    if (!is_bound_) bind_inputs();
    api_.check(infer_(inference_.get()));
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    if (!is_bound_) return {};
    std::vector<TensorView> tensors(api_.get<std::size_t>(kCountOutputs, model_.get()));
    for (std::size_t index = 0; index < tensors.size(); ++index) tensors[index] = output(index);
    return tensors;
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
    buckets_.clear();
    inputs_.clear();
  }

 private:
  // The data stay with the request.
  [[nodiscard]] TensorView output(std::size_t index) const {
    const auto tensor = api_.make(kGetOutputTensor, kFreeTensor, inference_.get(), index);
    const auto& type = worker::find_type(api_.get<int>(kGetTensorType, tensor.get()), kTypes);
    const auto* data = static_cast<const std::byte*>(api_.get<void*>(kGetTensorData, tensor.get()));
    const auto size = api_.get<std::size_t>(kGetTensorBytes, tensor.get());
    TensorView view{output_name(index), type.dtype, {}, {data, size}};
    StaticShape extents{};
    const int status = api_.find(kGetTensorShape)(tensor.get(), &extents);
    if (status != kOk && size == type.size) return view;  // It refuses to give a scalar's shape.
    api_.check(status);
    view.shape.assign(extents.dims, extents.dims + extents.rank);
    api_.call(kFreeShape, &extents);
    return view;
  }

  [[nodiscard]] std::string output_name(std::size_t index) const {
    const auto port = api_.make(kGetOutput, kFreePort, model_.get(), index);
    try {
      return api_.text(kGetPortName, port.get());
    } catch (const std::runtime_error&) {
      return "output " + std::to_string(index);  // A graph need not name it.
    }
  }

  void forget_compiled() {
    is_bound_ = false;
    inference_.reset();
    compiled_.reset();
  }

  void switch_to(const Shapes& shapes) {
    if (keeps_buckets_) buckets_[shapes_] = {compiled_, inference_};
    forget_compiled();
    if (buckets_.contains(shapes)) std::tie(compiled_, inference_) = buckets_.at(shapes);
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
      if (rank == 0) continue;  // The C interface would turn a scalar into a vector.
      names.push_back(names_[index].c_str());
      shapes.push_back({{rank, rank}, dimensions[index].data()});
    }
    if (!shapes.empty())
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
    constexpr std::size_t kNoProperties = 0;
    compiled_ = or_unsupported([&] {
      if (is_static_) fix_shapes();
      return api_.make(kCompileModel, kFreeCompiledModel, core_.get(), model_.get(), "CPU",
                       kNoProperties);
    });
    if (property("INFERENCE_PRECISION_HINT") != type) {
      throw worker::Unsupported("OpenVINO has no " + type + " on this CPU");
    }
    inference_ = api_.make(kCreateRequest, kFreeRequest, compiled_.get());
  }

  void bind_inputs() {
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      worker::Input& input = inputs_[index];
      input.data.reserve(1);  // Even an empty tensor needs an address.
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
  bool resets_state_;
  bool keeps_buckets_;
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
  // What was compiled for other shapes. Each holds a copy of the weights.
  std::map<Shapes, std::pair<std::shared_ptr<CompiledModel>, std::shared_ptr<InferRequest>>>
      buckets_;
};

}  // namespace

std::unique_ptr<worker::Runtime> load(const worker::LoadRequest& request) {
  return std::make_unique<OpenVino>(request);
}

}  // namespace mlrace::openvino
