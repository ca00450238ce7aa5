#pragma once

#include <utility>

#include "domain/status.hpp"
#include "support/error.hpp"

namespace mlrace {

/// A fault of one contender. It costs that contender's row, and the run goes on.
class Failure : public Error {
 public:
  template <typename... Args>
  Failure(Status status, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), status_(status) {}

  [[nodiscard]] Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace mlrace
