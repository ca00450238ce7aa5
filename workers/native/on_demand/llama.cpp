// The library of common/llama_binding.hpp. It is compiled on first use, against the very release of
// llama.cpp whose converter made the export.
#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <iostream>
#include <sstream>

#include <gguf.h>
#include <llama.h>

#include "common/llama_binding.hpp"
#include "mlrace/worker.hpp"

namespace {

using mlrace::worker::Unsupported;

// llama.cpp says why a call failed only in its log.
std::string& latest_error() {
  thread_local std::string text;
  return text;
}

// A program that opens a bundle must not be flooded, so only a worker shows all.
void keep_log(ggml_log_level level, const char* text, void* /*unused*/) {
  static const bool is_worker = std::getenv("MLRACE_FD") != nullptr;
  if (is_worker) std::cerr << text;
  if (level == GGML_LOG_LEVEL_ERROR && latest_error().empty()) latest_error() = text;
}

template <typename Object>
std::shared_ptr<Object> own(Object* object, void (*free)(Object*)) {
  if (object == nullptr) throw std::runtime_error(latest_error());
  return {object, free};
}

template <typename Action>
MlraceLlamaStatus status_of(Action action) {
  latest_error().clear();
  try {
    action();
    return kMlraceLlamaOk;
  } catch (const Unsupported& error) {
    latest_error() = error.what();
    return kMlraceLlamaUnsupported;
  } catch (const std::exception& error) {
    latest_error() = error.what();
    return kMlraceLlamaFailed;
  }
}

// A file need not state its type, as those of GPT-NeoX do not. llama.cpp then counts its tensors,
// and takes a quantized model with many biases for fp32.
llama_ftype type_of(const llama_model& model, const char* path) {
  const llama_ftype stated = llama_model_ftype(&model);
  if ((stated & LLAMA_FTYPE_GUESSED) == 0) return stated;
  const auto file = own(gguf_init_from_file(path, {.no_alloc = true, .ctx = nullptr}), gguf_free);
  std::map<ggml_type, std::size_t> bytes;
  for (std::int64_t id = 0; id < gguf_get_n_tensors(file.get()); ++id)
    bytes[gguf_get_tensor_type(file.get(), id)] += gguf_get_tensor_size(file.get(), id);
  const auto most = std::ranges::max_element(bytes, {}, [](const auto& one) { return one.second; });
  const std::map<ggml_type, llama_ftype> types{{GGML_TYPE_F32, LLAMA_FTYPE_ALL_F32},
                                               {GGML_TYPE_F16, LLAMA_FTYPE_MOSTLY_F16},
                                               {GGML_TYPE_BF16, LLAMA_FTYPE_MOSTLY_BF16},
                                               {GGML_TYPE_Q8_0, LLAMA_FTYPE_MOSTLY_Q8_0}};
  // llama.cpp's own quantizer, which makes the other types, states them.
  return types.contains(most->first) ? types.at(most->first) : stated;
}

// In the words of --precision, where that has one.
std::string precision_of(llama_ftype type) {
  const std::map<llama_ftype, std::string> names{{LLAMA_FTYPE_ALL_F32, "fp32"},
                                                 {LLAMA_FTYPE_MOSTLY_F16, "fp16"},
                                                 {LLAMA_FTYPE_MOSTLY_BF16, "bf16"},
                                                 {LLAMA_FTYPE_MOSTLY_Q8_0, "int8"},
                                                 {LLAMA_FTYPE_MOSTLY_Q4_K_M, "int4"}};
  if (const auto found = names.find(type); found != names.end()) return found->second;
  // As in "Q5_K - Medium" or "IQ4_XS - 4.25 bpw".
  const std::string title = llama_ftype_name(type);
  std::string name = title.substr(0, title.find(' '));
  if (name.ends_with("_K") && title.size() > name.size() + 3) name += {'_', title[name.size() + 3]};
  for (char& letter : name)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name;
}

// The table of tokens, unless it is also the head.
std::size_t lookup_bytes_in(const char* path) {
  const auto file = own(gguf_init_from_file(path, {.no_alloc = true, .ctx = nullptr}), gguf_free);
  const std::int64_t table = gguf_find_tensor(file.get(), "token_embd.weight");
  const bool is_tied = gguf_find_tensor(file.get(), "output.weight") < 0;
  return table < 0 || is_tied ? 0 : gguf_get_tensor_size(file.get(), table);
}

const char* weight_read_by(const ggml_tensor& node) {
  for (const ggml_tensor* source : node.src) {
    if (source != nullptr && source->buffer != nullptr &&
        ggml_backend_buffer_get_usage(source->buffer) == GGML_BACKEND_BUFFER_USAGE_WEIGHTS) {
      return ggml_get_name(source);
    }
  }
  return "";
}

// llama.cpp asks before each node whether to stop after it, and calls again once it has.
class NodeTimer {
 public:
  explicit NodeTimer(const MlraceLlamaObserver& observer) : observer_(&observer) {}

  static bool on_node(ggml_tensor* node, bool asks, void* self) {
    auto& timer = *static_cast<NodeTimer*>(self);
    if (timer.observer_->self == nullptr) return false;
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    if (asks) {
      timer.start_ = now;
      return node->op != GGML_OP_VIEW && node->op != GGML_OP_RESHAPE &&
             node->op != GGML_OP_PERMUTE && node->op != GGML_OP_TRANSPOSE;
    }
    const bool is_plain = node->type == GGML_TYPE_F32 && ggml_is_contiguous(node) &&
                          ggml_backend_buffer_is_host(node->buffer);
    const MlraceLlamaNode seen{ggml_op_desc(node),
                               ggml_get_name(node),
                               weight_read_by(*node),
                               timer.start_.count(),
                               (now - timer.start_).count(),
                               is_plain ? static_cast<const float*>(node->data) : nullptr,
                               static_cast<std::size_t>(ggml_nelements(node))};
    timer.observer_->see(timer.observer_->self, &seen);
    return true;
  }

 private:
  const MlraceLlamaObserver* observer_;
  std::chrono::nanoseconds start_{};
};

}  // namespace

struct MlraceLlama {
 public:
  MlraceLlama(const char* path, int threads, const std::string& attention, bool on_gpu)
      : threads_(threads), on_gpu_(on_gpu) {
    llama_log_set(keep_log, nullptr);
    llama_backend_init();
    // Without one, it would put every layer on the CPU and say nothing.
    if (on_gpu && ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_GPU) == nullptr &&
        ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_IGPU) == nullptr)
      throw Unsupported("llama.cpp finds no GPU, and would run on the CPU");
    llama_model_params parameters = llama_model_default_params();
    std::array<ggml_backend_dev_t, 1> no_devices{};
    if (!on_gpu) parameters.devices = no_devices.data();
    parameters.n_gpu_layers = on_gpu ? -1 : 0;
    model_ = own(llama_model_load_from_file(path, parameters), llama_model_free);
    lookup_bytes_ = lookup_bytes_in(path);
    type_ = type_of(*model_, path);
    is_fp32_ = type_ == LLAMA_FTYPE_ALL_F32;
    is_fused_ = attention.empty() ? !is_fp32_ : attention == "fused";
  }

  const std::string& settings() {
    std::ostringstream lines;
    lines << "device=" << (on_gpu_ ? "cuda" : "cpu") << "\nprecision=" << precision_of(type_)
          << "\nquantization=" << llama_ftype_name(type_)
          << "\nthreads=" << (context_ ? llama_n_threads(context_.get()) : threads_)
          << "\nattention=" << (is_fused_ ? "fused" : "plain")
          << "\ncache_bits=" << (is_fp32_ ? 32 : 16) << "\nrewinds=" << (rewinds() ? 1 : 0)
          << "\nweight_bytes=" << llama_model_size(model_.get())
          << "\nlookup_bytes=" << lookup_bytes_ << "\nsystem_info=" << llama_print_system_info();
    return settings_ = lines.str();
  }

  void observe(const MlraceLlamaObserver& observer) { timer_.emplace(observer); }

  void reserve(std::size_t rows, std::size_t prompt, std::size_t added) {
    batch_.reset();
    context_.reset();
    rows_ = rows;
    if (rows == 0) return;
    if (rows > llama_max_parallel_sequences()) {
      throw Unsupported("llama.cpp takes a batch of at most " +
                        std::to_string(llama_max_parallel_sequences()));
    }
    require_window(prompt + added - 1);
    llama_context_params parameters = llama_context_default_params();
    parameters.n_seq_max = static_cast<std::uint32_t>(rows);
    parameters.n_batch = static_cast<std::uint32_t>(rows * prompt);
    parameters.n_ctx = static_cast<std::uint32_t>(rows * (prompt + added));
    if (llama_model_has_encoder(model_.get())) {
      parameters.n_ubatch = parameters.n_batch;
      parameters.kv_unified = true;  // T5's bias of positions fits no cache for each row.
    }
    parameters.n_threads = parameters.n_threads_batch = threads_;
    // Its cache, and its fused attention, are in fp16 unless it is told otherwise.
    if (is_fp32_) parameters.type_k = parameters.type_v = GGML_TYPE_F32;
    parameters.flash_attn_type =
        is_fused_ ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
    if (timer_) {
      parameters.cb_eval = NodeTimer::on_node;
      parameters.cb_eval_user_data = &*timer_;
    }
    context_ = own(llama_init_from_model(model_.get(), parameters), llama_free);
    batch_ = own(llama_batch_ext_init(context_.get()), llama_batch_ext_free);
  }

  std::span<const float> prefill(std::span<const std::int64_t> prompts, std::size_t kept) {
    llama_memory_clear(llama_get_memory(context_.get()), /*data=*/false);
    past_ = 0;
    if (!llama_model_has_encoder(model_.get())) return decode(prompts, kept);
    process(LLAMA_PROCESS_TYPE_ENCODE, prompts, prompts.size() / rows_);
    return decode(std::vector<std::int64_t>(rows_, llama_model_decoder_start_token(model_.get())),
                  1);
  }

  std::span<const float> decode(std::span<const std::int64_t> tokens, std::size_t kept) {
    process(LLAMA_PROCESS_TYPE_DECODE, tokens, kept);
    past_ += tokens.size() / rows_;
    const auto vocabulary =
        static_cast<std::size_t>(llama_vocab_n_tokens(llama_model_get_vocab(model_.get())));
    return {llama_get_logits(context_.get()), rows_ * kept * vocabulary};
  }

  std::span<const float> extend(std::size_t past, std::span<const std::int64_t> tokens,
                                std::size_t kept) {
    if (!llama_memory_seq_rm(llama_get_memory(context_.get()), 0, static_cast<llama_pos>(past), -1))
      throw Unsupported("llama.cpp cannot take this model's tokens back");
    past_ = past;
    return decode(tokens, kept);
  }

 private:
  [[nodiscard]] bool rewinds() const {
    return !llama_model_has_encoder(model_.get()) && !llama_model_is_recurrent(model_.get()) &&
           !llama_model_is_hybrid(model_.get());
  }

  // llama.cpp ignores the sliding window of Mistral, among others. mlrace's export notes its size.
  void require_window(std::size_t tokens) const {
    std::array<char, 32> window{};
    const bool has_window = llama_model_meta_val_str(model_.get(), "mlrace.sliding_window",
                                                     window.data(), window.size()) > 0;
    if (has_window && llama_model_n_swa(model_.get()) == 0 && tokens > std::stoull(window.data())) {
      throw Unsupported("llama.cpp ignores this model's sliding window of " +
                        std::string(window.data()) + " tokens, which the case exceeds");
    }
  }

  void process(llama_process_type type, std::span<const std::int64_t> tokens, std::size_t kept) {
    const std::size_t length = tokens.size() / rows_;
    llama_batch_ext_clear(batch_.get());
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const int place = llama_batch_ext_add_token(batch_.get(), static_cast<int>(index / length),
                                                  static_cast<llama_token>(tokens[index]));
      if (place < 0)
        throw Unsupported("its vocabulary lacks the token " + std::to_string(tokens[index]));
      const auto position = static_cast<llama_pos>(past_ + index % length);
      llama_batch_ext_set_pos(batch_.get(), place, &position);
      llama_batch_ext_set_output_logits(batch_.get(), place, index % length + kept >= length);
    }
    if (llama_process(context_.get(), type, batch_.get()) != 0)
      throw std::runtime_error("llama.cpp cannot decode: " + latest_error());
  }

  int threads_;
  bool on_gpu_;
  llama_ftype type_ = LLAMA_FTYPE_ALL_F32;
  bool is_fp32_ = false;
  bool is_fused_ = false;
  std::size_t lookup_bytes_ = 0;
  std::optional<NodeTimer> timer_;
  std::shared_ptr<llama_model> model_;
  std::shared_ptr<llama_context> context_;
  std::shared_ptr<llama_batch_ext> batch_;
  std::size_t rows_ = 0;
  std::size_t past_ = 0;
  std::string settings_;
};

const char* mlrace_llama_error() { return latest_error().c_str(); }

const char* mlrace_llama_version() { return llama_version(); }

MlraceLlamaStatus mlrace_llama_open(const char* path, int threads, const char* attention,
                                    bool on_gpu, MlraceLlama** opened) {
  return status_of(
      [&] { *opened = std::make_unique<MlraceLlama>(path, threads, attention, on_gpu).release(); });
}

void mlrace_llama_close(MlraceLlama* llama) { std::default_delete<MlraceLlama>()(llama); }

const char* mlrace_llama_settings(MlraceLlama* llama) { return llama->settings().c_str(); }

MlraceLlamaStatus mlrace_llama_reserve(MlraceLlama* llama, std::size_t rows, std::size_t prompt,
                                       std::size_t added) {
  return status_of([&] { llama->reserve(rows, prompt, added); });
}

MlraceLlamaStatus mlrace_llama_read(MlraceLlama* llama, const std::int64_t* tokens,
                                    std::size_t count, std::size_t kept, const float** logits,
                                    std::size_t* logits_count) {
  return status_of([&] {
    const auto made =
        kept > 0 ? llama->prefill({tokens, count}, kept) : llama->decode({tokens, count}, 1);
    *logits = made.data();
    *logits_count = made.size();
  });
}

MlraceLlamaStatus mlrace_llama_extend(MlraceLlama* llama, std::size_t past,
                                      const std::int64_t* tokens, std::size_t count,
                                      std::size_t kept, const float** logits,
                                      std::size_t* logits_count) {
  return status_of([&] {
    const auto made = llama->extend(past, {tokens, count}, kept);
    *logits = made.data();
    *logits_count = made.size();
  });
}

void mlrace_llama_observe(MlraceLlama* llama, const MlraceLlamaObserver* observer) {
  llama->observe(*observer);
}
