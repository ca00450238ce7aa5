#include "openvino/runtime.hpp"

#include "common/splitter.hpp"
#include "openvino/compiler.hpp"
#include "openvino/tensors.hpp"

namespace mlrace::openvino {
namespace {

// A graph that came from TensorFlow has the output's index after each name.
std::string plain_name(const std::string& name) {
  return name.ends_with(":0") ? name.substr(0, name.size() - 2) : name;
}

class Stream final : public worker::Runtime {
 public:
  Stream(std::shared_ptr<Compiler> compiler, bool resets_state)
      : compiler_(std::move(compiler)), api_(compiler_->api()), resets_state_(resets_state) {}

  [[nodiscard]] StringMap versions() const override { return {{"openvino", compiler_->version()}}; }
  [[nodiscard]] Settings effective() const override { return compiler_->settings(); }
  [[nodiscard]] worker::Profiler* profiler() const override { return compiler_->profiler(); }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    inputs_.clear();
    inference_.reset();
    Shapes shapes;
    for (const auto& [own_name, type] : compiler_->parameters()) {
      const std::string name = given_name(own_name, inputs);
      worker::Input& input = inputs_.emplace_back(worker::input_named(inputs, name));
      input.convert_to(worker::find_type(type, kTypes).dtype);
      shapes[name] = input.shape;
    }
    return shapes;
  }

  // The C interface cannot reset a request's state, but a new request starts without any.
  void drop_outputs() override {
    if (!resets_state_ || !inference_) return;
    requests_.clear();
    bind_inputs();
  }

  void step() override {
    if (!inference_) bind_inputs();
    api_.check(infer_(inference_.get()));
    if (auto* profiler = compiler_->profiler())
      profiler->count_run(compiler_->compiled_for(inputs_), inference_);
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    if (!inference_) return {};
    std::vector<TensorView> tensors(compiler_->output_names().size());
    for (std::size_t index = 0; index < tensors.size(); ++index)
      tensors[index] = read_output(api_, inference_.get(), index, compiler_->output_names()[index]);
    return tensors;
  }

  void release() override {
    inference_.reset();
    requests_.clear();
    inputs_.clear();
    compiler_->forget_compiled();
  }

 private:
  // OpenVINO names an input after a first node that it drops, such as Dropout, but keeps its place.
  [[nodiscard]] std::string given_name(const std::string& own_name,
                                       const std::vector<worker::Input>& given) const {
    for (const std::string& name : {own_name, plain_name(own_name)}) {
      if (std::ranges::count(given, name, &worker::Input::name) > 0) return name;
    }
    const auto& parameters = compiler_->parameters();
    if (given.size() != parameters.size()) return own_name;
    const std::string& in_its_place = given[inputs_.size()].name;
    const auto takes_it = [&](const auto& other) { return plain_name(other.name) == in_its_place; };
    return std::ranges::any_of(parameters, takes_it) ? own_name : in_its_place;
  }

  std::shared_ptr<InferRequest> request_for_inputs() {
    const std::shared_ptr<CompiledModel> compiled = compiler_->compiled_for(inputs_);
    // A request would keep alive a model that the compiler has dropped.
    std::erase_if(requests_, [](const auto& entry) { return entry.first.expired(); });
    std::shared_ptr<InferRequest>& request = requests_[compiled];
    if (!request) request = api_.make(kCreateRequest, kFreeRequest, compiled.get());
    return request;
  }

  void bind_inputs() {
    const std::shared_ptr<InferRequest> request = request_for_inputs();
    for (std::size_t index = 0; index < inputs_.size(); ++index)
      bind_input(api_, request.get(), index, compiler_->parameters()[index].type, inputs_[index]);
    inference_ = request;
  }

  std::shared_ptr<Compiler> compiler_;
  const Api& api_;
  int (*infer_)(InferRequest*) = api_.find(kInfer);  // Found once, outside the timed step.
  bool resets_state_;
  std::vector<worker::Input> inputs_;
  std::map<std::weak_ptr<CompiledModel>, std::shared_ptr<InferRequest>, std::owner_less<>>
      requests_;
  std::shared_ptr<InferRequest> inference_;  // The one that has the present inputs, if any has.
};

}  // namespace

std::unique_ptr<worker::Runtime> load(const worker::LoadRequest& request) {
  return load_compiled(request, {});
}

std::unique_ptr<worker::Runtime> load_compiled(const worker::LoadRequest& request,
                                               const std::vector<Shapes>& shapes,
                                               const Path& extension) {
  const auto compiler = std::make_shared<Compiler>(request, extension);
  for (const Shapes& by_name : shapes) {
    std::vector<worker::Input> inputs;
    for (const auto& [name, type] : compiler->parameters())
      inputs.push_back({.shape = by_name.contains(name) ? by_name.at(name) : Shape()});
    compiler->compiled_for(inputs);
  }
  worker::Streams streams(static_cast<std::size_t>(worker::count_streams(request)));
  for (auto& stream : streams)
    stream = std::make_unique<Stream>(compiler, worker::parse_flag(request, "reset_state", false));
  return worker::split_among(std::move(streams), request);
}

}  // namespace mlrace::openvino
