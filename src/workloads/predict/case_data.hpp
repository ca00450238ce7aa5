#pragma once

#include <map>
#include <optional>

#include "race/process_runner.hpp"
#include "workloads/predict/encoded_data.hpp"

namespace mlrace {

/// The user's data in one case: its batches, and the few of them that a timed step passes over.
class CaseData {
 public:
  /// How the timed batches are chosen.
  struct Sample {
    std::uint64_t seed = 0;
    std::optional<std::size_t> most;
  };

  /// The timed batches are written to `folder`.
  CaseData(const EncodedData& data, const Case& spec, const Signature& model, Sample sample,
           Path folder);

  [[nodiscard]] const EncodedData& encoded() const { return data_; }
  [[nodiscard]] const Batches& batches() const { return batches_; }
  [[nodiscard]] Padding padding_for(bool needs_buckets) const;
  const TimedPass& pass_for(bool needs_buckets);
  [[nodiscard]] DataUse use() const;

 private:
  const EncodedData& data_;
  int rows_;
  Batches batches_;
  std::vector<std::size_t> timed_;
  Path folder_;
  std::map<Padding, TimedPass> passes_;
};

}  // namespace mlrace
