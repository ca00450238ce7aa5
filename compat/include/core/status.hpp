#pragma once

#include <array>

#include "names.hpp"

namespace mlrace {

/// How one contender fared in one case.
enum class Status {
  ok,
  unsupported,
  too_long,
  out_of_memory,
  setup_failed,
  crashed,
  timeout,
  wrong_output,
};

constexpr auto names_of(Status /*tag*/) {
  return std::to_array<std::string_view>({"ok", "unsupported", "too_long", "out_of_memory",
                                          "setup_failed", "crashed", "timeout", "wrong_output"});
}

/// Whether something went wrong, as opposed to the case not applying to the contender.
constexpr bool is_failure(Status status) { return status >= Status::setup_failed; }

}  // namespace mlrace
