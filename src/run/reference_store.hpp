#pragma once

#include <optional>
#include <string>

#include "domain/checkpoint.hpp"
#include "provision/python_pool.hpp"
#include "provision/scratch.hpp"

namespace mlrace {

/// The files that one model's reference has written, by what it was asked.
///
/// They go into the cache only if they hold nothing of the user's data, and if all that they depend
/// on can be told from afar. Otherwise they last as long as this object.
class ReferenceStore {
 public:
  /// For a reference that runs on `python`, if it is PyTorch. Throws Failure.
  ReferenceStore(const Checkpoint& checkpoint, const std::optional<Path>& python,
                 const SetupContext& setup, PythonPool& pythons);

  [[nodiscard]] bool has(const std::string& key) const { return find(key).has_value(); }
  /// Puts the file at `destination`, if it is there.
  [[nodiscard]] bool fetch(const std::string& key, const Path& destination) const;
  /// Does nothing if it cannot, as on a full disk.
  void keep(const std::string& key, const Path& file);

 private:
  [[nodiscard]] std::optional<Path> find(const std::string& key) const;

  Path scratch_root_;
  std::optional<Scratch> scratch_;  // Made when it is first needed.
  std::optional<Path> cached_;
};

}  // namespace mlrace
