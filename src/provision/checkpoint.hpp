#pragma once

#include <string>

#include "provision/fetch.hpp"

namespace mlrace {

/// The one folder that every stack loads, and what it takes to feed it.
struct Checkpoint {
  std::string name;
  Path folder;
  std::string identity;  ///< Changes whenever the folder's content does.
  Signature signature;
};

/// Seeds, converts or cuts down the source as the model asks, and reads its signature. Throws
/// InputError, and Failure if no stack could run it.
Checkpoint make_checkpoint(const Model& model, const ModelFiles& files, const SetupContext& setup,
                           PythonPool& pythons);

}  // namespace mlrace
