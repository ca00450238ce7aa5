#include "race/gpu_meter.hpp"

#include <algorithm>

namespace mlrace {

Bytes held_by(std::span<const pid_t> processes, const Card& card) {
  Bytes held = 0;
  for (const auto& [pid, bytes] : card.processes()) {
    if (std::ranges::count(processes, pid) > 0) held += bytes;
  }
  return held;
}

GpuMeter::GpuMeter(const Card& card, bool has_workers) : card_(card) {
  note_foreign(has_workers ? 0 : card.memory().used);
}

void GpuMeter::before_request() { used_before_ = card_.memory().used; }

void GpuMeter::after_request(std::span<const pid_t> own, std::span<const pid_t> workers) {
  Bytes held = 0;
  Bytes foreign = 0;
  for (const auto& [pid, bytes] : card_.processes()) {
    if (std::ranges::count(own, pid) > 0) held += bytes;
    if (std::ranges::count(workers, pid) == 0) foreign += bytes;
  }
  // Unless its own are listed, the ids may be another namespace's, and tell nothing.
  if (held > 0) {
    use_.peak = std::max(use_.peak.value_or(0), held);
    note_foreign(foreign);
  }
  // What this request added or freed, but never below zero.
  const Bytes used_after = card_.memory().used;
  growth_ = growth_ + used_after > used_before_ ? growth_ + used_after - used_before_ : 0;
  use_.room = use_.peak.value_or(std::max(use_.room, growth_));
}

void GpuMeter::after_calls() {
  for (const std::string& reason : card_.throttled_by()) use_.throttled_by.insert(reason);
}

std::optional<double> GpuMeter::energy() const {
  return use_.foreign > 0 ? std::nullopt : card_.energy();
}

void GpuMeter::note_foreign(Bytes held) {
  use_.foreign = std::max(use_.foreign.value_or(0), held > Card::kIdleUse ? held : 0);
}

}  // namespace mlrace
