#pragma once

#include "provision/setup_context.hpp"

namespace mlrace {

/// The catalogue's environment, with the packages for the run's GPU if it has one. Throws Failure
/// if the driver is too old for them.
Environment environment_for(const std::string& name, const SetupContext& setup);

/// Whether none of the `pins` names a package that the environment has by itself.
bool only_adds(const Strings& pins, const Environment& environment, const Paths& paths);

/// The cache key of `environment` with `pins` in place of its own versions.
Cache::Key environment_key(const Environment& environment, const Strings& pins, const Paths& paths);

/// The interpreter of that environment, which uv installs if it is not cached. Throws Failure.
Path obtain_environment(const Environment& environment, const Strings& pins,
                        const SetupContext& setup);

}  // namespace mlrace
