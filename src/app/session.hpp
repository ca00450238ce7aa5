#pragma once

#include <optional>
#include <string>

#include "app/context.hpp"
#include "domain/run.hpp"
#include "machine/topology.hpp"
#include "plan/plan_file.hpp"
#include "provision/provisioner.hpp"

namespace mlrace {

/// What a run found, and why it ended early if it did. Either way, all of it is worth printing.
struct Session {
  Run run;
  bool interrupted = false;
  std::optional<std::string> error;
  bool detached = false;  ///< Its jobs go on.
};

/// Whether to wait for a cluster's jobs.
enum class Attendance { waits, detaches };

inline Attendance attendance_in(const Options& options) {
  return options.has("detach") ? Attendance::detaches : Attendance::waits;
}

// Until the first race begins there is nothing to lose, so these throw Error and Interrupted.

/// Plans, provisions, races and stores a new run. `command` is recorded with it.
Session start_run(const PlanFile& file, const Options& options, const std::string& command,
                  const Context& context);

/// The same for a plan of one model, whose `field` is ready.
Session start_run(Plan plan, const Field& field, const Topology& topology,
                  const std::string& command, const Context& context);

/// Measures the cases that a stored run did not finish.
Session resume_run(const std::string& name, Attendance attendance, const Context& context);

}  // namespace mlrace
