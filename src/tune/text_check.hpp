#pragma once

#include <string_view>

#include "protocol/contender_client.hpp"
#include "provision/setup_context.hpp"

namespace mlrace {

/// Measures how far workers are from the reference over the user's sample texts, batch by batch.
class TextCheck {
 public:
  static constexpr std::size_t kMostTexts = 64;

  /// Runs the reference, and keeps its files in `scratch`. Throws Failure.
  TextCheck(const InputRecipe& recipe, const Case& spec, const WorkerSpec& reference, Path scratch,
            const SetupContext& setup);

  /// The root mean square of the batches' relative L2 distances. Throws Failure.
  [[nodiscard]] double error_of(const WorkerSpec& worker, const Case& spec) const;

 private:
  void run(const WorkerSpec& worker, const Case& spec, std::string_view kind) const;
  [[nodiscard]] Path file(std::string_view kind, std::size_t batch) const;

  Path scratch_;
  const SetupContext& setup_;
  std::size_t batches_ = 0;
};

}  // namespace mlrace
