#include "support/line_reader.hpp"

#include <algorithm>
#include <utility>

#include <poll.h>
#include <unistd.h>

#include "support/error.hpp"
#include "support/files.hpp"

namespace mlrace {
namespace {

std::size_t end_of_line(std::string_view text) {
  const auto is_end = [](char one) { return one == '\n' || one == '\r'; };
  return static_cast<std::size_t>(std::ranges::find_if(text, is_end) - text.begin());
}

}  // namespace

LineReader::LineReader(const std::string& name)
    : name_(name == "-" ? "standard input" : name),
      file_(name == "-" ? fdopen(dup(STDIN_FILENO), "r") : std::fopen(name.c_str(), "re"),
            std::fclose) {
  if (!file_) throw InputError("cannot read {}: {}; check the path", name_, last_system_error());
}

// Not through the FILE's own buffer, which would wait until it is full.
bool LineReader::read_more() {
  buffer_.resize(64 * kKiB);
  const ssize_t count = read(fileno(file_.get()), buffer_.data(), buffer_.size());
  if (count < 0) throw InputError("cannot read {}: {}", name_, last_system_error());
  buffer_.resize(static_cast<std::size_t>(count));
  start_ = 0;
  return count > 0;
}

std::optional<std::string> LineReader::next() {
  std::string line;
  bool has_ended = false;
  while (!has_ended && (start_ < buffer_.size() || read_more())) {
    if (std::exchange(follows_return_, false) && buffer_[start_] == '\n') ++start_;
    const std::string_view rest = std::string_view(buffer_).substr(start_);
    const std::size_t end = end_of_line(rest);
    line += rest.substr(0, std::min<std::size_t>(end, kLongestLine + 1 - line.size()));
    has_ended = end < rest.size();
    follows_return_ = has_ended && rest[end] == '\r';
    start_ += std::min(end + 1, rest.size());
  }
  if (!has_ended && line.empty()) return std::nullopt;
  if (++lines_ > 1 || line.size() > kLongestLine) return line;
  // Every other line of such a file would pass for UTF-8.
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF")) throw not_utf8(name_);
  return std::string(without_byte_order_mark(line));
}

bool LineReader::would_wait() const {
  std::string_view rest = std::string_view(buffer_).substr(start_);
  if (follows_return_ && rest.starts_with('\n')) rest.remove_prefix(1);
  pollfd wanted{fileno(file_.get()), POLLIN, 0};
  return end_of_line(rest) == rest.size() && poll(&wanted, 1, 0) == 0;
}

std::string LineReader::place() const { return fmt::format("line {} of {}", lines_, name_); }

}  // namespace mlrace
