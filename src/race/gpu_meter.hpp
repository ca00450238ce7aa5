#pragma once

#include <optional>
#include <span>

#include "machine/card.hpp"
#include "race/interfaces.hpp"

namespace mlrace {

/// What these processes hold of the card, as far as the driver lists them.
Bytes held_by(std::span<const pid_t> processes, const Card& card);

/// Follows one contender's use of a card. It looks only between requests, so that it disturbs no
/// step; the frameworks keep what they have allocated, so no peak is missed.
class GpuMeter {
 public:
  /// If workers are on the card already, the driver must list them.
  GpuMeter(const Card& card, bool has_workers);

  /// A new worker holds nothing yet.
  void begin_launch() { growth_ = 0; }
  void before_request();
  /// `own` are the contender's processes, and `workers` those of all contenders.
  void after_request(std::span<const pid_t> own, std::span<const pid_t> workers);
  /// Notes what throttled the GPU.
  void after_calls();

  [[nodiscard]] const Runner::GpuUse& use() const { return use_; }
  /// The GPU's count of joules, unless another program adds to it.
  [[nodiscard]] std::optional<double> energy() const;

 private:
  void note_foreign(Bytes held);

  const Card& card_;
  Runner::GpuUse use_;
  Bytes used_before_ = 0;
  Bytes growth_ = 0;
};

}  // namespace mlrace
