#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "support/names.hpp"
#include "support/open_enum.hpp"

namespace mlrace {

/// The kinds of device that mlrace has a name for.
struct KnownDeviceTypes {
  enum Value {
    cpu,
    cuda,
    unknown,  ///< Of a case that was imported without one.
  };
  static constexpr Value kDefault = cpu;
};

constexpr auto names_of(KnownDeviceTypes::Value /*tag*/) {
  using enum KnownDeviceTypes::Value;
  return std::to_array<EnumName<KnownDeviceTypes::Value>>(
      {{cpu, "cpu"}, {cuda, "cuda"}, {unknown, "unknown"}});
}

/// A kind of device. An imported file may have another, such as mps.
using DeviceType = OpenEnum<KnownDeviceTypes>;

/// Where a case runs: "cpu", "cuda" or "cuda:N".
struct Device {
  DeviceType type;
  std::optional<std::size_t> index;

  static Device named(std::string_view name);
  [[nodiscard]] std::string name() const;

  [[nodiscard]] bool is_gpu() const {
    return type != DeviceType::cpu && type != DeviceType::unknown;
  }

  bool operator==(const Device&) const = default;
};

}  // namespace mlrace
