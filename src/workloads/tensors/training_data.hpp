#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "data/batches.hpp"
#include "provision/scratch.hpp"
#include "workloads/workload.hpp"

namespace mlrace {

/// The user's examples as one model trains on them, at one sequence length.
class TrainingData {
 public:
  /// Throws InputError.
  TrainingData(const Preparation& model, const Checkpoint& checkpoint, const DataFiles& files,
               std::optional<int> seq);

  [[nodiscard]] Batches batches(const Case& spec) const;
  /// Writes one of them, with its labels, as the inputs of a step. Throws Error.
  void write(const Case& spec, std::size_t batch, Padding padding, const Path& file) const;
  [[nodiscard]] DataUse use(const Case& spec, std::size_t batches) const;

 private:
  [[nodiscard]] bool has_classes() const;

  std::unique_ptr<Scratch> scratch_;
  InputRecipe recipe_;
  std::optional<std::int64_t> most_tokens_;
  std::map<Strings, std::int64_t> classes_;  // Numbered as they first appear.
  bool lacks_labels_ = false;
  DataUse use_;
  Dataset dataset_;  // Reading it fills the members above.
};

}  // namespace mlrace
