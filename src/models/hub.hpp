#pragma once

#include <map>
#include <string>

#include "models/model_source.hpp"
#include "provision/python_pool.hpp"

namespace mlrace {

/// A model on the Hugging Face Hub, at one commit. Everything throws InputError.
class HubRepository {
 public:
  /// Looks the model up, and finds which of its files the run needs.
  HubRepository(const Model& model, const SetupContext& setup, PythonPool& pythons);

  /// Downloads those that are not cached.
  [[nodiscard]] ModelFiles fetch() const;
  /// The same for the configs alone.
  [[nodiscard]] ModelFiles fetch_configs() const;
  /// What `fetch` would download.
  [[nodiscard]] Bytes uncached_bytes() const;

 private:
  [[nodiscard]] ModelFiles download(const Strings& names) const;

  const Model& model_;
  Progress& progress_;
  PythonPool& pythons_;
  Path python_;
  std::string commit_;
  Strings names_;
  std::map<std::string, Bytes> uncached_sizes_;
  Strings needed_;
};

}  // namespace mlrace
