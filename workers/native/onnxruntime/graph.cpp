#include "onnxruntime/graph.hpp"

#include <iterator>

#include "common/request.hpp"

namespace mlrace::ort {
namespace {

std::int64_t count_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

std::uint32_t table_version_for(const worker::LoadRequest& request, Provider provider) {
  if (request.options.contains(worker::kProfileOption)) return kTableVersionForProfiles;
  return provider == Provider::cpu ? kTableVersion : kTableVersionForGpu;
}

}  // namespace

std::string Graph::name_at(NameGetter getter, std::size_t index) const {
  auto* allocator = api_.get<Allocator*>(kGetAllocatorWithDefaultOptions);
  char* raw = api_.get<char*>(getter, session_.get(), index, allocator);
  std::string name = raw;
  api_.call(kAllocatorFree, allocator, raw);
  return name;
}

Graph::Graph(const worker::LoadRequest& request)
    : provider_(provider_for(request)),
      api_(request.runtime, table_version_for(request, provider_)),
      environment_(api_.make(kCreateEnv, kReleaseEnv, kLogErrorsOnly, "mlrace")),
      maker_(api_) {
  api_.call(kDisableTelemetryEvents, environment_.get());
  open_session(request);
  if (request.options.contains(worker::kProfileOption))
    profiler_ = std::make_unique<RunProfiler>(api_, request.options.at(worker::kProfileOption));
  const auto memory_of = [&](const char* device) {
    return api_.make(kCreateMemoryInfo, kReleaseMemoryInfo, device, kArenaAllocator, 0,
                     kDefaultMemory);
  };
  host_ = memory_of("Cpu");
  device_ = provider_ == Provider::cpu ? host_ : memory_of("Cuda");
  const auto inputs = api_.get<std::size_t>(kSessionGetInputCount, session_.get());
  for (std::size_t index = 0; index < inputs; ++index) {
    const auto type = api_.make(kSessionGetInputTypeInfo, kReleaseTypeInfo, session_.get(), index);
    const auto* info =
        api_.get<const TensorTypeAndShapeInfo*>(kCastTypeInfoToTensorInfo, type.get());
    Port& port = inputs_.emplace_back(Port{.name = name_at(kSessionGetInputName, index)});
    if (info == nullptr) continue;
    port.type = api_.get<int>(kGetTensorElementType, info);
    port.shape = shape_of(api_, info);
  }
  const auto outputs = api_.get<std::size_t>(kSessionGetOutputCount, session_.get());
  for (std::size_t index = 0; index < outputs; ++index) {
    output_names_.push_back(name_at(kSessionGetOutputName, index));
  }
}

void Graph::open_session(const worker::LoadRequest& request) {
  const std::string optimization = request.option("optimization", "all");
  const auto level = worker::parse_choice<Optimization>("optimization", optimization,
                                                        {{"none", Optimization::none},
                                                         {"basic", Optimization::basic},
                                                         {"extended", Optimization::extended},
                                                         {"all", Optimization::all}});
  const bool spinning = worker::parse_flag(request, "spinning", true);
  const auto options = api_.make(kCreateSessionOptions, kReleaseSessionOptions);
  api_.call(kSetSessionGraphOptimizationLevel, options.get(), level);
  // By default it starts a thread on each of the machine's cores, even those that mlrace withholds.
  api_.call(kSetIntraOpNumThreads, options.get(), request.threads);
  api_.call(kAddSessionConfigEntry, options.get(), "session.intra_op.allow_spinning",
            spinning ? "1" : "0");

  if (provider_ != Provider::cpu) {
    append_gpu_provider(api_, options.get(), request);
    record_placement(api_, options.get());
  }

  // The interface cannot read the pool's size back, but its threads can be counted.
  const std::int64_t threads_before = count_threads();
  session_ = api_.make(kCreateSession, kReleaseSession, environment_.get(),
                       request.artifact.c_str(), options.get());
  settings_ = {{"threads", count_threads() - threads_before + 1},
               {"device", "cpu"},
               {"precision", request.precision},  // The graph's own, checked as it is made.
               {"optimization", optimization},
               {"spinning", spinning}};
  if (provider_ == Provider::cpu) return;

  require_placed_on(provider_, api_, session_.get());
  settings_.erase("threads");  // The driver has started threads too.
  settings_["device"] = "cuda";
  settings_["copies_outputs"] = true;
}

Values Graph::run(const Values& inputs) const {
  std::vector<const char*> names;
  std::vector<const Value*> given;
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    names.push_back(inputs_[index].name.c_str());
    given.push_back(inputs.at(index).get());
  }
  for (const std::string& name : output_names_) names.push_back(name.c_str());
  std::vector<Value*> made(output_names_.size());
  api_.call(kRun, session_.get(), options_for_run().get(), names.data(), given.data(), given.size(),
            &names[given.size()], made.size(), made.data());
  Values outputs;
  outputs.reserve(made.size());
  for (Value* value : made) outputs.emplace_back(value, api_.find(kReleaseValue));
  return outputs;
}

Values Graph::run_bound(const Values& inputs, const std::vector<bool>& stays_on_device) const {
  const auto binding = api_.make(kCreateIoBinding, kReleaseIoBinding, session_.get());
  for (std::size_t index = 0; index < inputs_.size(); ++index)
    api_.call(kBindInput, binding.get(), inputs_[index].name.c_str(), inputs.at(index).get());
  for (std::size_t index = 0; index < output_names_.size(); ++index) {
    api_.call(kBindOutputToDevice, binding.get(), output_names_[index].c_str(),
              (stays_on_device[index] ? device_ : host_).get());
  }
  api_.call(kRunWithBinding, session_.get(), options_for_run().get(), binding.get());

  auto* allocator = api_.get<Allocator*>(kGetAllocatorWithDefaultOptions);
  Value** made = nullptr;
  const auto count = api_.get<std::size_t>(kGetBoundOutputValues, binding.get(), allocator, &made);
  Values outputs;
  outputs.reserve(count);
  for (Value* value : std::span(made, count)) outputs.emplace_back(value, api_.find(kReleaseValue));
  api_.call(kAllocatorFree, allocator, static_cast<void*>(made));
  return outputs;
}

}  // namespace mlrace::ort
