#pragma once

#include <map>
#include <vector>

#include "domain/catalogue.hpp"
#include "domain/plan.hpp"
#include "domain/run.hpp"
#include "machine/resources.hpp"
#include "protocol/launcher.hpp"
#include "provision/cache.hpp"
#include "support/paths.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// What every step of provisioning works with.
struct SetupContext {
  const Plan& plan;
  const Catalogue& catalogue;
  const Paths& paths;
  Cache& cache;
  Progress& progress;
  Launcher& launcher;
  std::vector<Gpu> gpus;  ///< Empty unless a case needs one.
  Bytes host_memory = plan.memory_limit.value_or(spare_memory());
  /// Whether a bundle is to be made, which needs the model's tokenizer and the raw examples.
  bool ships = false;
  /// The pins with which a model's set-up jobs run, by environment and model.
  mutable std::map<std::pair<std::string, std::string>, Strings> job_pins;

  /// The memory that must hold the case's model: its card's, or what the workers may take.
  [[nodiscard]] Bytes room_for(const Case& spec) const {
    return spec.on_gpu() ? gpus.at(spec.gpu_index()).memory_mib * kMiB : host_memory;
  }
};

}  // namespace mlrace
