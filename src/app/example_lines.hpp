#pragma once

#include <optional>
#include <string>

#include "mlrace/bundle.hpp"
#include "process/descriptor.hpp"

namespace mlrace {

/// Reads a file or a pipe line by line, and tells when the next would have to be waited for.
class LineReader {
 public:
  /// "-" is standard input. Throws InputError.
  explicit LineReader(const std::string& name);

  /// Without its line end. Throws InputError if it cannot be read, or has no end in sight.
  std::optional<std::string> next();
  [[nodiscard]] bool would_wait() const;
  /// Of the latest line: "line 3 of texts.txt".
  [[nodiscard]] std::string place() const;

 private:
  bool read_more();

  std::string name_;
  Descriptor descriptor_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t lines_ = 0;
};

/// The example that a line stands for, by what the bundle reads. Throws Error.
Bundle::Example example_in(const std::string& line, Bundle::Medium medium);

}  // namespace mlrace
