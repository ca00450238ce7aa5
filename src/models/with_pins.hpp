#pragma once

#include <exception>

#include "models/model_source.hpp"

namespace mlrace {

/// Returns what `read(pins)` does for the first pins with which it succeeds.
///
/// A model may need a package, or a release, that only a contender's --pin brings. The first
/// environment that can read it also runs its other set-up jobs, and its reference.
template <typename Read>
auto with_first_pins_that_work(const ModelJob& job, const PythonNeeds& needs, Read read) {
  std::exception_ptr reason;
  for (const Strings& pins : job.pythons.pins_to_try(needs)) {
    job.pythons.pin_jobs(needs, job.model.name, pins);
    try {
      return read(pins);
    } catch (const Error&) {
      // What went wrong with the user's pins says more than what went wrong without them.
      if (!reason || !pins.empty()) reason = std::current_exception();
    }
  }
  job.pythons.pin_jobs(needs, job.model.name, {});
  std::rethrow_exception(reason);
}

}  // namespace mlrace
