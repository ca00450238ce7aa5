#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "data/batches.hpp"
#include "domain/checkpoint.hpp"
#include "provision/python_pool.hpp"
#include "provision/scratch.hpp"
#include "quality/scorer.hpp"
#include "workloads/data_files.hpp"

namespace mlrace {

/// The user's data as one model takes it, at one sequence length. It lies in a scratch folder for
/// as long as the run lasts, and never in the cache.
struct EncodedData {
  std::unique_ptr<Scratch> scratch;
  Dataset dataset;
  std::string revision;

  Head head;  ///< As the data has shown it to be.
  std::unique_ptr<Scorer> scorer;
  std::optional<Answers> labels;  ///< Of the examples that judge.
  std::size_t judged = 0;         ///< The first ones. Any after them only calibrate.
  Seconds preprocessing{};        ///< For one example.
  std::size_t skipped_files = 0;

  /// How many a grade rests on: the examples, or in retrieval the queries.
  [[nodiscard]] std::size_t graded() const {
    const auto& retrieval = dataset.encoding().retrieval;
    return retrieval ? retrieval->queries.size() : judged;
  }

  /// Writes those that calibrate as one batch, and returns its file.
  [[nodiscard]] Path write_calibration() const;
};

/// The model's own. It is valid as long as the arguments are.
Detokenizer detokenizer_of(const Checkpoint& checkpoint, PythonPool& pythons);

/// Reads the data once, for all contenders. The checkpoint must have a head. Throws InputError.
EncodedData encode_data(const DataFiles& files, const Checkpoint& checkpoint,
                        std::optional<int> seq, const SetupContext& setup, PythonPool& pythons);

}  // namespace mlrace
