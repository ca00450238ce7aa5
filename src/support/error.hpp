#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/core.h>

namespace mlrace {

/// A fault that ends the command. The message is one line: the cause, then the next step.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// An Error in what the user typed or pointed at.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Unwinds the run after Ctrl-C. It is no Error, so that nothing mistakes it for a fault.
class Interrupted : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace mlrace
