#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace mlrace {

/// Splits a stream of server-sent events, wherever its packets happen to end.
class EventStream {
 public:
  using Handler = std::function<void(std::string_view name, std::string_view data)>;

  /// Calls `on_event` for each event that `bytes` complete. Its name may be empty.
  void feed(std::string_view bytes, const Handler& on_event);
  /// Some servers leave out the empty line after their last event.
  void finish(const Handler& on_event) { feed("\n\n\n", on_event); }

 private:
  void end_line(const Handler& on_event);

  std::string line_;
  std::string name_;
  std::string data_;
  bool follows_return_ = false;
};

}  // namespace mlrace
