#include "formats/element_type.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace mlrace {
namespace {

template <typename Number>
double decode(const char* bytes) {
  Number number{};
  std::memcpy(&number, bytes, sizeof number);
  return static_cast<double>(number);
}

template <typename Number>
void encode(double value, char* bytes) {
  Number number{};
  if constexpr (std::is_floating_point_v<Number> || std::is_same_v<Number, bool>) {
    number = static_cast<Number>(value);
  } else if (std::abs(value) < 0x1p63) {  // Any other cast would be undefined.
    number = static_cast<Number>(static_cast<std::int64_t>(value));
  }
  std::memcpy(bytes, &number, sizeof number);
}

// A float of 16 bits: a sign, an exponent, and a fraction of this many bits.
template <int FractionBits>
struct ShortFloat {
  static constexpr int kSign = 1 << 15;
  static constexpr int kOne = 1 << FractionBits;  // The leading bit, which is not stored.
  static constexpr int kInfinity = kSign - kOne;
  static constexpr int kBias = kInfinity / kOne / 2;

  static double decode(const char* bytes) {
    const auto bits = static_cast<int>(mlrace::decode<std::uint16_t>(bytes));
    const int code = bits % kSign;
    const int exponent = std::max(code / kOne, 1);
    double magnitude = std::ldexp(code - (exponent - 1) * kOne, exponent - kBias - FractionBits);
    if (code >= kInfinity) magnitude = code == kInfinity ? HUGE_VAL : std::nan("");
    return bits < kSign ? magnitude : -magnitude;
  }

  static void encode(double value, char* bytes) {
    const double magnitude = std::abs(value);
    double code = std::isnan(value) ? kSign - 1 : kInfinity;
    if (std::isfinite(value)) {
      const double exponent = std::max(std::logb(magnitude) + kBias, 1.0);
      const double steps = magnitude * std::exp2(kBias + FractionBits - exponent);
      code = std::min((exponent - 1) * kOne + std::nearbyint(steps), code);
    }
    mlrace::encode<std::uint16_t>(std::signbit(value) ? kSign + code : code, bytes);
  }
};

template <typename Number>
constexpr ElementType native_type(std::string_view name) {
  return {name, sizeof(Number), std::is_integral_v<Number>, decode<Number>, encode<Number>};
}

constexpr auto kElementTypes =
    std::to_array<ElementType>({native_type<double>("F64"),
                                native_type<float>("F32"),
                                {"F16", 2, false, ShortFloat<10>::decode, ShortFloat<10>::encode},
                                {"BF16", 2, false, ShortFloat<7>::decode, ShortFloat<7>::encode},
                                native_type<std::int64_t>("I64"),
                                native_type<std::int32_t>("I32"),
                                native_type<std::int16_t>("I16"),
                                native_type<std::int8_t>("I8"),
                                native_type<std::uint64_t>("U64"),
                                native_type<std::uint32_t>("U32"),
                                native_type<std::uint16_t>("U16"),
                                native_type<std::uint8_t>("U8"),
                                {"BOOL", 1, true, decode<std::uint8_t>, encode<bool>}});

}  // namespace

const ElementType* find_element_type(std::string_view name) {
  const auto* found = std::ranges::find(kElementTypes, name, &ElementType::name);
  return found == kElementTypes.end() ? nullptr : found;
}

std::vector<double> decode_elements(std::span<const char> data, const ElementType& type) {
  std::vector<double> values(data.size() / type.size);
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = type.decode(&data[index * type.size]);
  }
  return values;
}

std::vector<char> convert_elements(std::span<const char> data, const ElementType& from,
                                   const ElementType& to) {
  if (from.name == to.name) return {data.begin(), data.end()};
  const std::size_t count = data.size() / from.size;
  std::vector<char> converted(count * to.size);
  for (std::size_t index = 0; index < count; ++index) {
    to.encode(from.decode(&data[index * from.size]), &converted[index * to.size]);
  }
  return converted;
}

}  // namespace mlrace
