#pragma once

#include <stdexcept>
#include <string>

namespace mlrace::worker {

/// An error whose kind is known, so that the worker need not guess it from the message.
class WorkerError : public std::runtime_error {
 public:
  /// The `kind` of the reply; see docs/protocol.md.
  enum class Kind { unsupported, missing, out_of_memory, error };

  WorkerError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace mlrace::worker
