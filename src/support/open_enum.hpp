#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/names.hpp"

namespace mlrace {

/// An enum that can also hold a name which it does not list, as another tool's file or the user's
/// own code may give. `Known` has the enumerators as `Value`, and a `kDefault` among them.
template <typename Known>
class OpenEnum : public Known {
 public:
  using Value = Known::Value;

  OpenEnum(Value value = Known::kDefault) : value_(value) {}

  static OpenEnum named(std::string_view name) {
    OpenEnum found;
    found.value_ = enum_named<Value>(name);
    if (!found.value_) found.other_ = name;
    return found;
  }

  /// Empty for a name that is not listed.
  [[nodiscard]] std::optional<Value> known() const { return value_; }
  [[nodiscard]] std::string name() const { return value_ ? std::string(name_of(*value_)) : other_; }

  bool operator==(const OpenEnum& other) const {
    return value_ == other.value_ && other_ == other.other_;
  }

 private:
  std::optional<Value> value_;
  std::string other_;
};

}  // namespace mlrace
