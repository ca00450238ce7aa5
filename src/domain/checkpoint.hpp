#pragma once

#include <optional>
#include <string>

#include "domain/catalogue.hpp"

namespace mlrace {

/// The one folder that every stack loads, and what it takes to feed it.
struct Checkpoint {
  std::string name;
  Path folder;
  std::string identity;  ///< Changes whenever the folder's content does.
  Signature signature;
  /// What it takes to run the reference and the processor; empty if there is no reference.
  std::optional<PythonNeeds> reference_needs;
  std::string reference_stack{Catalogue::kReference};
  /// A batch of the user's examples to calibrate on, if any were set apart, and what tells them
  /// from others.
  std::optional<Path> calibration;
  std::string calibration_identity;
  bool has_tokenizer = false;  ///< Among the files that the run has fetched.
};

}  // namespace mlrace
