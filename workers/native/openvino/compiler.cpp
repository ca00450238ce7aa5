#include "openvino/compiler.hpp"

#include <cstdlib>

#include <gnu/lib-names.h>

#include "common/splitter.hpp"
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

// TBB binds hwloc straight to glibc. With an allocator such as jemalloc in the process, hwloc then
// frees that one's memory with glibc's `free`, and aborts. TBB's switch for sanitizers stops that.
void allow_other_allocator() {
  constexpr CFunction<void(void*)> kFree{"free"};
  if (&::free != SharedLibrary(LIBC_SO).find(kFree))
    setenv("TBB_ENABLE_SANITIZERS", "1", 0);  // NOLINT(concurrency-mt-unsafe)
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

}  // namespace

Compiler::Compiler(const worker::LoadRequest& request, const Path& extension)
    : api_(request.runtime),
      threads_(request.threads),
      streams_(worker::count_streams(request)),
      precision_(worker::parse_precision(request)),
      computes_in_bf16_(
          precision_ == worker::Precision::bf16 ||
          (request.precision == "int8" &&
           worker::parse_option(request, "rest", {{"fp32", false}, {"bf16", true}}, false))),
      is_static_(
          worker::parse_option(request, "shapes", {{"static", true}, {"dynamic", false}}, true)),
      keeps_buckets_(worker::parse_flag(request, "buckets", false)),
      pins_threads_(worker::parse_flag(request, "pinning", true)),
      version_(checked_version(api_)),
      settings_{{"device", "cpu"},
                {"precision", request.precision},
                {"shapes", is_static_ ? "static" : "dynamic"}},
      core_(api_.make(kCreateCore, kFreeCore)) {
  static std::once_flag once;
  std::call_once(once, allow_other_allocator);
  const bool splits = streams_ > 1 || request.option("split", "none") != "none";
  if (splits && keeps_buckets_) throw worker::Unsupported("a split batch fits no bucket");
  // The parts of a split batch take turns, and the last may be smaller.
  keeps_buckets_ = keeps_buckets_ || splits || worker::parse_flag(request, "keeps_shapes", false);
  if (request.options.contains(worker::kProfileOption) && streams_ == 1)
    profiler_ = std::make_unique<CounterProfiler>(api_);
  if (!extension.empty()) api_.call(kAddExtension, core_.get(), extension.c_str());
  model_ = or_unsupported([&] {
    return api_.make(kReadModel, kFreeModel, core_.get(), request.artifact.c_str(), nullptr);
  });
  read_ports();
}

void Compiler::read_ports() {
  const auto inputs = api_.get<std::size_t>(kCountInputs, model_.get());
  for (std::size_t index = 0; index < inputs; ++index) {
    const auto port = api_.make(kGetInput, kFreePort, model_.get(), index);
    parameters_.push_back(
        {api_.text(kGetPortName, port.get()), api_.get<int>(kGetPortType, port.get())});
  }
  const auto outputs = api_.get<std::size_t>(kCountOutputs, model_.get());
  for (std::size_t index = 0; index < outputs; ++index) {
    const auto port = api_.make(kGetOutput, kFreePort, model_.get(), index);
    try {
      output_names_.push_back(api_.text(kGetPortName, port.get()));
    } catch (const std::runtime_error&) {
      output_names_.push_back("output " + std::to_string(index));  // A graph need not name it.
    }
  }
}

std::shared_ptr<CompiledModel> Compiler::compiled_for(const std::vector<worker::Input>& inputs) {
  std::vector<Shape> shapes;
  if (is_static_) std::ranges::transform(inputs, std::back_inserter(shapes), &worker::Input::shape);
  const std::scoped_lock lock(mutex_);
  if (const auto found = compiled_.find(shapes); found != compiled_.end()) return found->second;
  if (!keeps_buckets_) compiled_.clear();
  return compiled_[shapes] = compile(shapes);
}

void Compiler::forget_compiled() {
  const std::scoped_lock lock(mutex_);
  compiled_.clear();
}

// This lets OpenVINO compile the model for just those shapes.
void Compiler::fix_shapes(const std::vector<Shape>& shapes) const {
  std::vector<const char*> names;
  std::vector<std::vector<Dimension>> dimensions;
  dimensions.reserve(shapes.size());
  std::vector<PartialShape> fixed;
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    std::vector<Dimension>& own = dimensions.emplace_back();
    for (const std::int64_t extent : shapes[index]) own.push_back({extent, extent});
    const std::int64_t rank = std::ssize(own);
    if (rank == 0) continue;  // The C interface would turn a scalar into a vector.
    names.push_back(parameters_[index].name.c_str());
    fixed.push_back({{rank, rank}, own.data()});
  }
  if (!fixed.empty()) api_.call(kReshape, model_.get(), names.data(), fixed.data(), fixed.size());
}

std::shared_ptr<CompiledModel> Compiler::compile(const std::vector<Shape>& shapes) {
  const auto set = [&](const char* key, const std::string& value) {
    api_.call(kSetProperty, core_.get(), "CPU", key, value.c_str());
  };
  // Unless it is told, OpenVINO runs fp32 models in bf16 or fp16 where the CPU has them.
  const std::string type = computes_in_bf16_ ? "bf16" : "f32";
  set("INFERENCE_PRECISION_HINT", type);
  set("EXECUTION_MODE_HINT", precision_ == worker::Precision::fp32 ? "ACCURACY" : "PERFORMANCE");
  set("PERFORMANCE_HINT", "LATENCY");
  set("NUM_STREAMS", std::to_string(streams_));
  set("INFERENCE_NUM_THREADS", std::to_string(threads_));
  if (precision_ == worker::Precision::fp32) set("KV_CACHE_PRECISION", type);
  if (profiler_) set("PERF_COUNT", "YES");
  if (!pins_threads_) set("ENABLE_CPU_PINNING", "NO");
  constexpr std::size_t kNoProperties = 0;
  auto compiled = or_unsupported([&] {
    fix_shapes(shapes);
    return api_.make(kCompileModel, kFreeCompiledModel, core_.get(), model_.get(), "CPU",
                     kNoProperties);
  });
  const auto get = [&](const char* key) { return api_.text(kGetProperty, compiled.get(), key); };
  if (get("INFERENCE_PRECISION_HINT") != type)
    throw worker::Unsupported("OpenVINO has no " + type + " on this CPU");
  settings_["computes_in"] = type;
  settings_["threads"] = parse_integer(get("INFERENCE_NUM_THREADS")).value_or(0);
  settings_["streams"] = parse_integer(get("NUM_STREAMS")).value_or(0);
  return compiled;
}

}  // namespace mlrace::openvino
