#include "llama/decoder.hpp"

#include "common/llama_binding.hpp"
#include "common/request.hpp"
#include "common/shortcuts.hpp"
#include "llama/profiler.hpp"
#include "support/shared_library.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace mlrace::llama {
namespace {

constexpr CFunction<decltype(mlrace_llama_error)> kError{"mlrace_llama_error"};
constexpr CFunction<decltype(mlrace_llama_version)> kVersion{"mlrace_llama_version"};
constexpr CFunction<decltype(mlrace_llama_open)> kOpen{"mlrace_llama_open"};
constexpr CFunction<decltype(mlrace_llama_close)> kClose{"mlrace_llama_close"};
constexpr CFunction<decltype(mlrace_llama_settings)> kSettings{"mlrace_llama_settings"};
constexpr CFunction<decltype(mlrace_llama_reserve)> kReserve{"mlrace_llama_reserve"};
constexpr CFunction<decltype(mlrace_llama_read)> kRead{"mlrace_llama_read"};
constexpr CFunction<decltype(mlrace_llama_extend)> kExtend{"mlrace_llama_extend"};
constexpr CFunction<decltype(mlrace_llama_observe)> kObserve{"mlrace_llama_observe"};

class BoundDecoder final : public worker::Decoder {
 public:
  explicit BoundDecoder(const worker::LoadRequest& request) : library_(request.runtime) {
    MlraceLlama* opened = nullptr;
    check(library_.find(kOpen)(request.artifact.c_str(), request.threads,
                               request.option("attention", "").c_str(),
                               worker::parse_device(request) == worker::Device::cuda, &opened));
    llama_ = {opened, library_.find(kClose)};
    if (!request.options.contains(worker::kProfileOption)) return;
    profiler_ = std::make_unique<NodeProfiler>();
    library_.find(kObserve)(opened, profiler_->observer());
  }

  [[nodiscard]] StringMap versions() const override {
    return {{"llama.cpp", library_.find(kVersion)()}};
  }

  [[nodiscard]] Settings effective() const override {
    Settings settings;
    for (const std::string& line : split(library_.find(kSettings)(llama_.get()), '\n')) {
      const std::size_t equals = line.find('=');
      const std::string text = line.substr(equals + 1);
      const auto number = parse_integer(text);
      settings[line.substr(0, equals)] = number ? Setting(*number) : Setting(text);
    }
    return settings;
  }

  void reserve(const Capacity& capacity) override {
    check(library_.find(kReserve)(llama_.get(), capacity.rows, capacity.prompt, capacity.added));
  }

  void release() override { reserve({.rows = 0}); }

  Logits prefill(Tokens prompts, std::size_t kept) override { return read(prompts, kept); }

  Logits advance(Tokens tokens) override { return read(tokens, 0); }

  Logits extend(std::size_t past, Tokens tokens, std::size_t kept) override {
    const float* logits = nullptr;
    std::size_t count = 0;
    check(library_.find(kExtend)(llama_.get(), past, tokens.data(), tokens.size(), kept, &logits,
                                 &count));
    return {logits, count};
  }

  [[nodiscard]] bool rewinds() const { return effective()["rewinds"] == Setting(std::int64_t{1}); }

  [[nodiscard]] worker::Profiler* profiler() const override { return profiler_.get(); }

  // With logits for every position, since its last layer skips the others.
  std::vector<TensorView> watch(Tokens prompts) override {
    if (!profiler_) return Decoder::watch(prompts);
    return profiler_->watch([&] { prefill(prompts, prompts.size()); });
  }

 private:
  Logits read(Tokens tokens, std::size_t kept) {
    const float* logits = nullptr;
    std::size_t count = 0;
    check(read_(llama_.get(), tokens.data(), tokens.size(), kept, &logits, &count));
    return {logits, count};
  }

  void check(MlraceLlamaStatus status) const {
    if (status == kMlraceLlamaOk) return;
    const std::string reason(trim(library_.find(kError)()));
    if (status == kMlraceLlamaUnsupported) throw worker::Unsupported(reason);
    throw std::runtime_error(reason);
  }

  SharedLibrary library_;
  decltype(&mlrace_llama_read) read_ = library_.find(kRead);  // Found once, outside the timed step.
  std::unique_ptr<NodeProfiler> profiler_;
  std::shared_ptr<MlraceLlama> llama_;
};

}  // namespace

std::unique_ptr<worker::Decoder> load_decoder(const worker::LoadRequest& request) {
  auto decoder = std::make_unique<BoundDecoder>(request);
  worker::Shortcuts shortcuts{
      .reuses = worker::parse_flag(request, "reuse", false) && decoder->rewinds(),
      .looks_up = worker::parse_flag(request, "lookup", false)};
  if (request.options.contains("draft")) {
    worker::LoadRequest smaller = request;
    smaller.artifact = Path(request.artifact).parent_path() / request.options.at("draft");
    shortcuts.draft = std::make_unique<BoundDecoder>(smaller);
  }
  if (!shortcuts.reuses && !shortcuts.looks_up && !shortcuts.draft) return decoder;
  if (!decoder->rewinds())
    throw worker::Unsupported("llama.cpp cannot take this model's tokens back");
  return worker::with_shortcuts(std::move(decoder), std::move(shortcuts));
}

}  // namespace mlrace::llama
