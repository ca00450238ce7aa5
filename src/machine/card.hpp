#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "domain/run.hpp"

namespace mlrace {

namespace nvml {
struct Device;
}

/// An NVIDIA GPU, as its driver's management library (NVML) shows it. Nothing here changes it.
class Card {
 public:
  /// An empty card shows a little in use, and any CUDA context more than this.
  static constexpr Bytes kIdleUse = 64 * kMiB;

  struct Memory {
    Bytes free = 0;
    Bytes used = 0;
  };

  /// Those that CUDA_VISIBLE_DEVICES lists, or else all, in nvidia-smi's order. A MIG partition
  /// counts as a card. Throws Error, with the reason, if there is none.
  static std::vector<Card> find_all();

  [[nodiscard]] const Gpu& description() const { return description_; }
  /// Names it in CUDA_VISIBLE_DEVICES, whichever way CUDA numbers the cards.
  [[nodiscard]] const std::string& uuid() const { return uuid_; }

  /// A card with unified memory has what the host can spare. Throws Error.
  [[nodiscard]] Memory memory() const;
  /// What each process holds. In a container, they may be missing or have the host's ids.
  [[nodiscard]] std::map<pid_t, Bytes> processes() const;
  /// Joules since the driver was loaded, if the card counts them.
  [[nodiscard]] std::optional<double> energy() const;
  /// What holds its clocks down now, such as "its power limit".
  [[nodiscard]] Strings throttled_by() const;

 private:
  explicit Card(nvml::Device* handle);

  nvml::Device* handle_;
  Gpu description_;
  std::string uuid_;
};

}  // namespace mlrace
