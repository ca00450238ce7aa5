#pragma once

#include "domain/run.hpp"

namespace mlrace {

/// What must not be published, beyond what a run itself gives away.
struct Identity {
  Strings users;
  Strings hosts;
  Strings folders;
  Strings secrets;

  /// Of this process: its user, host and home, and the variables that hold credentials.
  static Identity detect();
};

/// Its tags may name a private branch, commit or customer. They leave its command too.
Run without_tags(Run run);

/// The run without user names, host names, folders, addresses and credentials. Its figures are
/// untouched.
Run redact(const Run& run, Identity identity);

}  // namespace mlrace
