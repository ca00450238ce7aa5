#include "openvino/runtime.hpp"

#include <array>

#include "openvino/api.hpp"
#include "worker/type_codes.hpp"

namespace mlrace::openvino {
namespace {

// Earlier releases number the types otherwise.
constexpr std::string_view kOldestRelease = "2026";
constexpr auto kTypes = std::to_array<worker::TypeCode>({{1, "BOOL", 1},
                                                         {2, "BF16", 2},
                                                         {3, "F16", 2},
                                                         {4, "F32", 4},
                                                         {5, "F64", 8},
                                                         {9, "I32", 4},
                                                         {10, "I64", 8}});

class OpenVino final : public worker::Runtime {
 public:
  explicit OpenVino(const worker::LoadRequest& request)
      : api_(request.runtime),
        request_(request),
        is_static_(request.option("shapes", "static") == "static") {
    auto version = api_.get<std::array<const char*, 2>>("ov_get_openvino_version");
    version_ = split(version[0], '-').at(0);
    api_.function<void(void*)>("ov_version_free")(static_cast<void*>(&version));
    if (version_ < kOldestRelease) {
      throw Failure(Status::setup_failed, "OpenVINO {} is too old; use {} or later", version_,
                    kOldestRelease);
    }
    core_ = api_.make("ov_core_create", "ov_core_free");
    model_ = api_.make("ov_core_read_model", "ov_model_free", core_.get(), request.artifact.c_str(),
                       nullptr);
    const auto count = api_.get<std::size_t>("ov_model_inputs_size", model_.get());
    for (std::size_t index = 0; index < count; ++index) {
      const Object port = api_.make("ov_model_const_input_by_index", "ov_output_const_port_free",
                                    model_.get(), index);
      names_.push_back(api_.text("ov_port_get_any_name", port.get()));
      types_.push_back(api_.get<int>("ov_port_get_element_type", port.get()));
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
      input.convert_to(worker::type_with(types_[index], kTypes).dtype);
      shapes[name] = input.shape;
    }
    if (std::exchange(shapes_, shapes) != shapes && is_static_) forget_compiled();
    return shapes;
  }

  void drop_outputs() override {}

  void step() override {
    if (!inference_) compile();
    if (!is_bound_) bind();
    api_.check(infer_(inference_.get()));
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    if (!is_bound_) return {};
    // The data stay with the request.
    const Object tensor = api_.make("ov_infer_request_get_output_tensor_by_index", "ov_tensor_free",
                                    inference_.get(), std::size_t{0});
    auto extents = api_.get<Extents>("ov_tensor_get_shape", tensor.get());
    const Shape shape(extents.values, extents.values + extents.rank);
    api_.call("ov_shape_free", &extents);
    const int type = api_.get<int>("ov_tensor_get_element_type", tensor.get());
    return {{"output",
             worker::type_with(type, kTypes).dtype,
             shape,
             {api_.get<const std::byte*>("ov_tensor_data", tensor.get()),
              api_.get<std::size_t>("ov_tensor_get_byte_size", tensor.get())}}};
  }

  [[nodiscard]] Settings effective() const override {
    return {{"device", "cpu"},
            {"precision", request_.precision},
            {"computes_in", property("INFERENCE_PRECISION_HINT")},
            {"threads", parse_integer(property("INFERENCE_NUM_THREADS")).value_or(0)},
            {"streams", parse_integer(property("NUM_STREAMS")).value_or(0)},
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

  void set(const char* key, const std::string& value) const {
    api_.check(api_.function<int(void*, const char*, ...)>("ov_core_set_property")(
        core_.get(), "CPU", key, value.c_str()));
  }

  [[nodiscard]] std::string property(const char* key) const {
    return api_.text("ov_compiled_model_get_property", compiled_.get(), key);
  }

  void fix_shapes() const {
    std::vector<const char*> names;
    std::vector<std::vector<Range>> ranges(inputs_.size());
    std::vector<Ranges> shapes;
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      for (const std::int64_t extent : inputs_[index].shape)
        ranges[index].push_back({extent, extent});
      const std::int64_t rank = std::ssize(ranges[index]);
      names.push_back(names_[index].c_str());
      shapes.push_back({{rank, rank}, ranges[index].data()});
    }
    api_.call("ov_model_reshape", model_.get(), names.data(), shapes.data(), shapes.size());
  }

  // Left to itself, it runs fp32 models in bf16 or fp16 where the CPU has them.
  void compile() {
    const std::string type = request_.precision == "bf16" ? "bf16" : "f32";
    set("INFERENCE_PRECISION_HINT", type);
    set("EXECUTION_MODE_HINT", request_.precision == "fp32" ? "ACCURACY" : "PERFORMANCE");
    set("PERFORMANCE_HINT", "LATENCY");
    set("NUM_STREAMS", "1");
    set("INFERENCE_NUM_THREADS", std::to_string(request_.threads));
    if (is_static_) fix_shapes();
    void* compiled = nullptr;
    api_.check(api_.function<int(void*, void*, const char*, std::size_t, void**, ...)>(
        "ov_core_compile_model")(core_.get(), model_.get(), "CPU", 0, &compiled));
    compiled_ = api_.own(compiled, "ov_compiled_model_free");
    if (property("INFERENCE_PRECISION_HINT") != type) {
      throw worker::Unsupported("OpenVINO has no " + type + " on this CPU");
    }
    inference_ = api_.make("ov_compiled_model_create_infer_request", "ov_infer_request_free",
                           compiled_.get());
  }

  void bind() {
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      worker::Input& input = inputs_[index];
      const Object tensor =
          api_.make("ov_tensor_create_from_host_ptr", "ov_tensor_free", types_[index],
                    Extents{std::ssize(input.shape), input.shape.data()}, input.data.data());
      api_.call("ov_infer_request_set_input_tensor_by_index", inference_.get(), index,
                tensor.get());
    }
    is_bound_ = true;
  }

  Api api_;
  int (*infer_)(void*) = api_.function<int(void*)>("ov_infer_request_infer");
  worker::LoadRequest request_;
  bool is_static_;
  std::string version_;
  Object core_;
  Object model_;
  Strings names_;
  std::vector<int> types_;

  std::vector<worker::Input> inputs_;
  Shapes shapes_;
  Object compiled_;
  Object inference_;
  bool is_bound_ = false;
};

}  // namespace

std::unique_ptr<worker::Runtime> load(const worker::LoadRequest& request) {
  return std::make_unique<OpenVino>(request);
}

}  // namespace mlrace::openvino
