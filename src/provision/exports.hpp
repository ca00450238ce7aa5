#pragma once

#include "domain/checkpoint.hpp"
#include "domain/settings.hpp"
#include "provision/python_pool.hpp"

namespace mlrace {

/// A native stack as one contender has it.
struct NativeRuntime {
  const NativeWorker& worker;
  std::string environment;
  Path python;  ///< Which has the runtime. It makes the steps that are the runtime's own.
  Path folder;  ///< Of the runtime's package.
};

/// A graph, and what the step that made it read back from it.
struct Export {
  Path graph;
  Settings effective;
  std::optional<Bytes> bytes;  ///< Of all its files, unless it is the user's own.
};

/// The graph that the runtime loads for this kind of case, cached step by step. Throws Failure.
Export export_graph(const NativeRuntime& runtime, const StringMap& options, const Case& spec,
                    const Checkpoint& checkpoint, const SetupContext& setup, PythonPool& pythons);

}  // namespace mlrace
