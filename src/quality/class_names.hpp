#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "data/dataset.hpp"
#include "support/error.hpp"

namespace mlrace {

/// An InputError that names the example.
InputError bad_label(const Encoding& encoding, const Example& example, std::string_view fault);

/// The example's label, which must be one text. Throws InputError.
const std::string& only_label(const Encoding& encoding, const Example& example);

/// Finds a model's classes by their names, in any letter case, or by their numbers.
class ClassNames {
 public:
  /// `encoding` must outlive it.
  explicit ClassNames(const Encoding& encoding);

  /// Throws InputError, naming the example that has this label.
  [[nodiscard]] std::int64_t number_of(const std::string& label, const Example& example) const;
  [[nodiscard]] const std::string& name_at(std::int64_t number) const {
    return encoding_.labels.at(static_cast<std::size_t>(number));
  }
  [[nodiscard]] std::size_t size() const { return encoding_.labels.size(); }

 private:
  const Encoding& encoding_;
  std::multimap<std::string, std::int64_t> by_name_;
  std::multimap<std::string, std::int64_t> by_synonym_;  // ImageNet has "tench, Tinca tinca".
  bool has_numerals_ = false;
};

}  // namespace mlrace
