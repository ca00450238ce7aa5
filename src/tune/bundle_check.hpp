#pragma once

#include "mlrace/bundle.hpp"
#include "protocol/contender_client.hpp"
#include "tune/tuning.hpp"
#include "workloads/predict/encoded_data.hpp"

namespace mlrace {

/// What a bundle of a whole model is held against.
struct Original {
  const Checkpoint& checkpoint;
  const WorkerSpec& reference;
  const EncodedData& data;
  std::size_t candidates = 1;  ///< From which the bundle's was picked.
  bool has_library = false;    ///< Which then judges the hard examples.
};

/// Gives the bundle the user's raw examples, and then texts that tokenizers often get
/// wrong. `spec` is the case as the bundle runs it. Throws Failure, which says where they part.
BundleCheck check_bundle(const Bundle& bundle, const Original& original, const Case& spec,
                         const SetupContext& setup);

}  // namespace mlrace
