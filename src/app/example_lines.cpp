#include "app/example_lines.hpp"

#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

constexpr Bytes kLongestLine = 16 * kMiB;

void add_values(const Json& values, std::size_t axis, Bundle::Array& array) {
  if (axis == array.shape.size() && values.is_number()) {
    array.values.push_back(values);
    return;
  }
  if (axis == array.shape.size() || !values.is_array() || std::ssize(values) != array.shape[axis])
    throw Error("it is no array of numbers with rows of equal length");
  for (const Json& row : values) add_values(row, axis + 1, array);
}

Bundle::Array array_in(const Json& values) {
  Bundle::Array array;
  for (const Json* first = &values; first->is_array() && !first->empty(); first = &first->front())
    array.shape.push_back(std::ssize(*first));
  add_values(values, 0, array);
  return array;
}

}  // namespace

LineReader::LineReader(const std::string& name)
    : name_(name == "-" ? "standard input" : name),
      descriptor_(name == "-" ? dup(STDIN_FILENO) : open(name.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_.get() < 0) throw InputError("cannot read {}: {}", name_, last_system_error());
}

bool LineReader::read_more() {
  constexpr std::size_t kChunk = 1U << 16U;
  buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t size = buffer_.size();
  if (size > kLongestLine)
    throw InputError("line {} of {} is longer than {}", lines_ + 1, name_,
                     format_bytes(kLongestLine));
  buffer_.resize(size + kChunk);
  const ssize_t count = read(descriptor_.get(), &buffer_[size], kChunk);
  if (count < 0) throw InputError("cannot read {}: {}", name_, last_system_error());
  buffer_.resize(size + static_cast<std::size_t>(count));
  return count > 0;
}

std::optional<std::string> LineReader::next() {
  std::size_t end = buffer_.find('\n', start_);
  while (end == std::string::npos) {
    const std::size_t searched = buffer_.size() - start_;
    if (!read_more()) break;
    end = buffer_.find('\n', searched);
  }
  if (start_ >= buffer_.size()) return std::nullopt;
  std::string line = buffer_.substr(start_, end - start_);
  start_ = std::min(start_ + line.size() + 1, buffer_.size());
  if (line.ends_with('\r')) line.pop_back();
  if (++lines_ > 1) return line;
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF"))
    throw InputError("{} is in UTF-16; save it as UTF-8", name_);
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return line.starts_with(kByteOrderMark) ? line.substr(kByteOrderMark.size()) : line;
}

bool LineReader::would_wait() const {
  pollfd wanted{descriptor_.get(), POLLIN, 0};
  return buffer_.find('\n', start_) == std::string::npos && poll(&wanted, 1, 0) == 0;
}

std::string LineReader::place() const { return fmt::format("line {} of {}", lines_, name_); }

Bundle::Example example_in(const std::string& line, Bundle::Medium medium) {
  // It may be a whole file of an old Mac's lines, which would get one answer.
  if (line.find('\r') != std::string::npos)
    throw Error("it holds a carriage return; end each line with LF or CRLF");
  if (medium == Bundle::Medium::pair) {
    const std::size_t tab = line.find('\t');
    if (tab == std::string::npos) throw Error("it has no tab between its two texts");
    return Bundle::Example(line.substr(0, tab), line.substr(tab + 1));
  }
  if (medium != Bundle::Medium::arrays) return line;
  const Json json = parse_json(line);
  Bundle::Example example;
  if (json.is_object()) {
    for (const auto& [name, values] : json.items()) example.inputs[name] = array_in(values);
  } else {
    example.array = array_in(json);
  }
  return example;
}

}  // namespace mlrace
