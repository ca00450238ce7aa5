#include "domain/device.hpp"

#include <fmt/format.h>

#include "support/units.hpp"

namespace mlrace {

Device Device::named(std::string_view name) {
  const std::size_t colon = name.find(':');
  const auto index =
      colon == std::string_view::npos ? std::nullopt : parse_integer(name.substr(colon + 1));
  if (!index || *index < 0) return {DeviceType::named(name)};
  return {DeviceType::named(name.substr(0, colon)), static_cast<std::size_t>(*index)};
}

std::string Device::name() const {
  return index ? fmt::format("{}:{}", type.name(), *index) : type.name();
}

}  // namespace mlrace
