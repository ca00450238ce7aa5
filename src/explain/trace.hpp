#pragma once

#include <string>

#include "explain/part_map.hpp"
#include "support/json.hpp"

namespace mlrace {

/// Profiled calls in the Trace Event Format, which Perfetto opens. Each begins at time 0.
class Trace {
 public:
  /// As a process of its own, with a track of parts above one of operators.
  void add(const std::string& title, const CallProfile& call, const PartMap& map);

  [[nodiscard]] std::string text() const;

 private:
  Json events_ = Json::array();
  int processes_ = 0;
};

}  // namespace mlrace
