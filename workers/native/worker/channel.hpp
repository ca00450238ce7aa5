#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include <fcntl.h>
#include <unistd.h>

namespace mlrace::worker {

/// The worker's end of its socket to mlrace, which carries lines of text.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {
    fcntl(descriptor_, F_SETFD, FD_CLOEXEC);
  }

  /// Waits for the next line. Empty once mlrace has hung up.
  std::optional<std::string> read_line() {
    std::array<char, 4096> chunk{};
    while (buffer_.find('\n') == std::string::npos) {
      const ssize_t size = read(descriptor_, chunk.data(), chunk.size());
      if (size <= 0) return std::nullopt;
      buffer_.append(chunk.data(), static_cast<std::size_t>(size));
    }
    std::string line = buffer_.substr(0, buffer_.find('\n'));
    buffer_.erase(0, line.size() + 1);
    return line;
  }

  /// A failure is left for the next read_line to find.
  void write_line(std::string line) const {
    line += '\n';
    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t size = write(descriptor_, rest.data(), rest.size());
      if (size <= 0) return;
      rest.remove_prefix(static_cast<std::size_t>(size));
    }
  }

 private:
  int descriptor_;
  std::string buffer_;
};

}  // namespace mlrace::worker
