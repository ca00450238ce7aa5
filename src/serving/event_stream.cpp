#include "serving/event_stream.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace mlrace {

void EventStream::feed(std::string_view bytes, const Handler& on_event) {
  while (!bytes.empty()) {
    if (std::exchange(follows_return_, false) && bytes.front() == '\n') {
      bytes.remove_prefix(1);
      continue;
    }
    const auto* end =
        std::ranges::find_if(bytes, [](char one) { return one == '\n' || one == '\r'; });
    line_.append(bytes.begin(), end);
    if (end == bytes.end()) return;
    follows_return_ = *end == '\r';
    bytes = {end + 1, bytes.end()};
    end_line(on_event);
  }
}

void EventStream::end_line(const Handler& on_event) {
  constexpr std::string_view kField = "data:";
  constexpr std::string_view kName = "event:";
  if (line_.empty()) {
    if (!data_.empty()) on_event(name_, data_);
    name_.clear();
    data_.clear();
  } else if (line_.starts_with(kName)) {
    name_ = trim(std::string_view(line_).substr(kName.size()));
  } else if (line_.starts_with(kField)) {
    if (!data_.empty()) data_ += '\n';
    data_.append(line_, kField.size());
  }
  line_.clear();
}

}  // namespace mlrace
