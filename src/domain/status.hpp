#pragma once

#include <array>
#include <string_view>

#include "support/names.hpp"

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
  unproven,  ///< Its loss of quality was not shown to be within the limit.
};

constexpr auto names_of(Status /*tag*/) {
  using enum Status;
  return std::to_array<EnumName<Status>>({{ok, "ok"},
                                          {unsupported, "unsupported"},
                                          {too_long, "too_long"},
                                          {out_of_memory, "out_of_memory"},
                                          {setup_failed, "setup_failed"},
                                          {crashed, "crashed"},
                                          {timeout, "timeout"},
                                          {wrong_output, "wrong_output"},
                                          {unproven, "unproven"}});
}

/// Whether something went wrong, as opposed to the case not applying to the contender.
constexpr bool is_failure(Status status) {
  switch (status) {
    case Status::ok:
    case Status::unsupported:
    case Status::too_long:
    case Status::out_of_memory:
    case Status::unproven:
      return false;
    case Status::setup_failed:
    case Status::crashed:
    case Status::timeout:
    case Status::wrong_output:
      break;
  }
  return true;
}

}  // namespace mlrace
