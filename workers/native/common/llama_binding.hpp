#pragma once

#include <cstddef>
#include <cstdint>

// What on_demand/llama.cpp makes of llama.cpp, whose own records change from release to release.
// A bundle holds that library and may be opened by any later mlrace, so none of this may change.

extern "C" {

struct MlraceLlama;

/// The result of a call. After a failure, mlrace_llama_error gives the reason.
// NOLINTNEXTLINE(readability-identifier-naming): in C they share one namespace.
enum MlraceLlamaStatus : int { kMlraceLlamaOk, kMlraceLlamaFailed, kMlraceLlamaUnsupported };

const char* mlrace_llama_error();
const char* mlrace_llama_version();

/// `attention` is "fused", "plain", or empty for that which suits the file.
MlraceLlamaStatus mlrace_llama_open(const char* path, int threads, const char* attention,
                                    bool on_gpu, MlraceLlama** opened);
void mlrace_llama_close(MlraceLlama* llama);

/// The settings that took effect, as lines of KEY=VALUE. They last until the next call.
const char* mlrace_llama_settings(MlraceLlama* llama);

/// Makes room as in worker::Decoder, or frees it if there are no `rows`.
MlraceLlamaStatus mlrace_llama_reserve(MlraceLlama* llama, std::size_t rows, std::size_t prompt,
                                       std::size_t added);

/// Reads `count` tokens, which are new prompts if `kept` is not 0, and else one more of each row.
MlraceLlamaStatus mlrace_llama_read(MlraceLlama* llama, const std::int64_t* tokens,
                                    std::size_t count, std::size_t kept, const float** logits,
                                    std::size_t* logits_count);

/// As `extend` of worker::Decoder. It is there only if the settings have "rewinds=1".
MlraceLlamaStatus mlrace_llama_extend(MlraceLlama* llama, std::size_t past,
                                      const std::int64_t* tokens, std::size_t count,
                                      std::size_t kept, const float** logits,
                                      std::size_t* logits_count);

/// A node of the graph that has just run. It lasts for the call of the observer.
struct MlraceLlamaNode {
  const char* operation;
  const char* name;
  const char* weight;  ///< The name of the weight that it reads, or empty.
  std::int64_t start_ns;
  std::int64_t ns;
  const float* values;  ///< Null unless they are contiguous floats on the host.
  std::size_t count;
};

struct MlraceLlamaObserver {
  void (*see)(void* self, const MlraceLlamaNode* node);
  void* self;  ///< While it is null, the graph runs in one piece as usual.
};

/// Call it before mlrace_llama_reserve. The observer must outlive `llama`. A bundle's library may
/// be too old to have this.
void mlrace_llama_observe(MlraceLlama* llama, const MlraceLlamaObserver* observer);
}
