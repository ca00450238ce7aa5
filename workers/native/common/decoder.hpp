#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "mlrace/worker.hpp"

namespace mlrace::worker {

/// A language model with its key-value cache, on one runtime. Tokens and logits lie row after row,
/// and logits last until the next call. A member may throw what one of a Runtime may.
class Decoder {
 public:
  using Tokens = std::span<const std::int64_t>;
  using Logits = std::span<const float>;

  /// The largest generation that it must hold.
  struct Capacity {
    std::size_t rows = 1;
    std::size_t prompt = 1;  ///< Tokens in each row's prompt.
    std::size_t added = 0;   ///< Tokens that are generated for each row.
  };

  virtual ~Decoder() = default;

  [[nodiscard]] virtual StringMap versions() const = 0;
  [[nodiscard]] virtual Settings effective() const = 0;

  virtual void reserve(const Capacity& capacity) = 0;
  virtual void release() = 0;

  /// Forgets all, and reads the prompts. Gives the logits at the last `kept` positions of each.
  /// With several rows, `kept` must be 1.
  virtual Logits prefill(Tokens prompts, std::size_t kept) = 0;

  /// Reads one more token of each row, which must be its likeliest.
  virtual Logits advance(Tokens tokens) = 0;

  /// Like `prefill` of one prompt, but it may keep what it has read of an earlier one's beginning.
  virtual Logits resume(Tokens prompt) { return prefill(prompt, 1); }

  /// For one row: keeps only the first `past` tokens that it has read, and reads these after them.
  /// Gives the logits at the last `kept` positions.
  virtual Logits extend(std::size_t /*past*/, Tokens /*tokens*/, std::size_t /*kept*/) {
    throw Unsupported("this runtime cannot take tokens back");
  }

  // These two are as in Runtime.
  [[nodiscard]] virtual Profiler* profiler() const { return nullptr; }
  virtual std::vector<TensorView> watch(Tokens /*prompts*/) {
    throw Unsupported("this runtime does not show its modules' outputs");
  }
};

/// A Runtime whose step is a greedy generation with `decoder`.
std::unique_ptr<Runtime> generating_with(std::unique_ptr<Decoder> decoder);

/// The last `kept` positions of each row of logits whose shape is rows x positions x vocabulary.
/// They may be copied into `spare`. Throws Unsupported.
Decoder::Logits last_positions(const TensorView& logits, std::size_t kept, Input& spare);

}  // namespace mlrace::worker
