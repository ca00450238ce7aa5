#include "machine/kernel_files.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fcntl.h>
#include <unistd.h>

namespace mlrace {

// Plain system calls, because the memory watch does this while a step is being timed.
std::string read_kernel_file(const Path& path) {
  std::string text;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return text;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; (size = read(file, chunk.data(), chunk.size())) > 0;) {
    text.append(chunk.data(), static_cast<std::size_t>(size));
  }
  close(file);
  return text;
}

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view key) {
  while (!text.starts_with(key)) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos) return std::nullopt;
    text.remove_prefix(end + 1);
  }
  text.remove_prefix(std::min(text.find_first_not_of(" \t", key.size()), text.size()));
  std::uint64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

Seconds from_ticks(std::uint64_t ticks) {
  return Seconds(static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK)));
}

}  // namespace mlrace
