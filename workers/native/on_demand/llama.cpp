// Generates with llama.cpp. Its records change from release to release, so this is compiled on
// first use, against the very release whose converter made the export.

#include <array>
#include <iostream>

#include <llama.h>

#include "common/request.hpp"

namespace mlrace::llama {
namespace {

// llama.cpp says why a call failed only in its log.
std::string& latest_error() {
  static std::string text;
  return text;
}

void log(ggml_log_level level, const char* text, void* /*unused*/) {
  std::cerr << text;
  if (level == GGML_LOG_LEVEL_ERROR && latest_error().empty()) latest_error() = text;
}

template <typename Object>
std::shared_ptr<Object> own(Object* object, void (*free)(Object*)) {
  if (object == nullptr) throw std::runtime_error(latest_error());
  return {object, free};
}

class Llama final : public worker::Runtime {
 public:
  explicit Llama(const worker::LoadRequest& request)
      : threads_(request.threads),
        is_fp32_(worker::parse_precision(request) == worker::Precision::fp32),
        precision_name_(request.precision),
        is_fused_(worker::parse_option(request, "attention", {{"fused", true}, {"plain", false}},
                                       !is_fp32_)) {
    llama_log_set(log, nullptr);
    llama_backend_init();
    llama_model_params parameters = llama_model_default_params();
    parameters.n_gpu_layers = 0;
    model_ =
        own(llama_model_load_from_file(request.artifact.c_str(), parameters), llama_model_free);
  }

  [[nodiscard]] StringMap versions() const override { return {{"llama.cpp", llama_version()}}; }

  void begin_case(const Case& spec) override { new_tokens_ = spec.new_tokens.value_or(1); }

  Shapes prepare(std::vector<worker::Input> inputs) override {
    release();
    const worker::Input& prompt = worker::input_named(inputs, "input_ids");
    const auto tokens = prompt.values<std::int64_t>();
    prompt_.assign(tokens.begin(), tokens.end());
    rows_ = static_cast<std::size_t>(prompt.shape.at(0));
    if (rows_ > llama_max_parallel_sequences()) {
      throw worker::Unsupported("llama.cpp takes a batch of at most " +
                                std::to_string(llama_max_parallel_sequences()));
    }
    require_window(prompt.shape.at(1) + new_tokens_ - 1);

    llama_context_params parameters = llama_context_default_params();
    parameters.n_seq_max = static_cast<std::uint32_t>(rows_);
    parameters.n_batch = static_cast<std::uint32_t>(prompt_.size());
    parameters.n_ctx =
        parameters.n_batch + parameters.n_seq_max * static_cast<unsigned>(new_tokens_);
    parameters.n_threads = parameters.n_threads_batch = threads_;
    // Its cache, and its fused attention, are in fp16 unless it is told otherwise.
    if (is_fp32_) parameters.type_k = parameters.type_v = GGML_TYPE_F32;
    parameters.flash_attn_type =
        is_fused_ ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
    context_ = own(llama_init_from_model(model_.get(), parameters), llama_free);
    batch_ = own(llama_batch_ext_init(context_.get()), llama_batch_ext_free);
    return {{prompt.name, prompt.shape}};
  }

  void drop_outputs() override {}
  void step() override { throw worker::Unsupported("llama.cpp only generates"); }

  void generate(int new_tokens) override {
    const auto vocabulary =
        static_cast<std::size_t>(llama_vocab_n_tokens(llama_model_get_vocab(model_.get())));
    llama_memory_clear(llama_get_memory(context_.get()), /*data=*/false);
    greedy_.begin(rows_, new_tokens);
    std::vector<std::int64_t> tokens = prompt_;
    std::size_t past = 0;
    for (int position = 0; position < new_tokens; ++position) {
      const std::size_t length = tokens.size() / rows_;
      decode(tokens, length, past);
      past += length;
      tokens.resize(rows_);
      for (std::size_t row = 0; row < rows_; ++row) {
        const auto last = static_cast<int>((row + 1) * length - 1);
        tokens[row] =
            greedy_.choose(row, position, {llama_get_logits_ith(context_.get(), last), vocabulary});
      }
    }
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override { return greedy_.outputs(); }

  [[nodiscard]] Settings effective() const override {
    return {{"device", "cpu"},
            {"precision", precision_name_},
            {"threads", llama_n_threads(context_.get())},
            {"attention", is_fused_ ? "fused" : "plain"},
            {"system_info", llama_print_system_info()}};
  }

  void release() override {
    batch_.reset();
    context_.reset();
  }

 private:
  // llama.cpp ignores the sliding window of Mistral, among others. mlrace's export notes its size.
  void require_window(std::int64_t tokens) const {
    std::array<char, 32> window{};
    const bool has_window = llama_model_meta_val_str(model_.get(), "mlrace.sliding_window",
                                                     window.data(), window.size()) > 0;
    if (has_window && llama_model_n_swa(model_.get()) == 0 && tokens > std::stoll(window.data())) {
      throw worker::Unsupported("llama.cpp ignores this model's sliding window of " +
                                std::string(window.data()) + " tokens, which the case exceeds");
    }
  }

  void decode(const std::vector<std::int64_t>& tokens, std::size_t length, std::size_t past) {
    llama_batch_ext_clear(batch_.get());
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const int place = llama_batch_ext_add_token(batch_.get(), static_cast<int>(index / length),
                                                  static_cast<llama_token>(tokens[index]));
      if (place < 0) throw std::runtime_error("llama.cpp refused a token");
      const auto position = static_cast<llama_pos>(past + index % length);
      llama_batch_ext_set_pos(batch_.get(), place, &position);
      llama_batch_ext_set_output_logits(batch_.get(), place, (index + 1) % length == 0);
    }
    if (llama_process(context_.get(), LLAMA_PROCESS_TYPE_DECODE, batch_.get()) != 0) {
      throw std::runtime_error("llama.cpp cannot decode: " + latest_error());
    }
  }

  int threads_;
  bool is_fp32_;
  std::string precision_name_;
  bool is_fused_;
  std::shared_ptr<llama_model> model_;
  std::shared_ptr<llama_context> context_;
  std::shared_ptr<llama_batch_ext> batch_;
  std::vector<std::int64_t> prompt_;
  std::size_t rows_ = 0;
  int new_tokens_ = 1;
  worker::Greedy greedy_;
};

}  // namespace
}  // namespace mlrace::llama

int main() {
  const auto load = [](const mlrace::worker::LoadRequest& request) {
    return std::make_unique<mlrace::llama::Llama>(request);
  };
  return mlrace::worker::serve(load, {.tasks = {"generate"}, .replicas = false});
}
