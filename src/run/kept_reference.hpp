#pragma once

#include <span>
#include <string>

#include "race/process_runner.hpp"
#include "run/reference_store.hpp"

namespace mlrace {

/// A reference that answers from its store, and starts its worker only for what that lacks.
class KeptReference final : public Runner {
 public:
  /// The case's inputs must be written.
  KeptReference(const std::string& name, const WorkerSpec& worker, const Case& spec,
                const CaseResources& resources, ReferenceStore& store);

  /// Takes the outputs of a contender's first calls for its own.
  void adopt(std::span<const Path> output_files);

  void expect_start() override;
  Start start() override;
  void stop() override;
  [[nodiscard]] bool is_running() const override { return is_running_; }
  Calls call(int count) override;
  std::optional<Path> outputs() override;
  void infer(const Path& inputs, const Path& outputs) override;
  void score(const Path& inputs, std::size_t kept, const Path& outputs) override;
  Settings seal() override { return {}; }
  [[nodiscard]] std::optional<Bytes> peak_memory() const override { return std::nullopt; }
  bool clear_gpu() override { return worker_.clear_gpu(); }
  void clear_memory() override;

 private:
  [[nodiscard]] std::string key_after(std::size_t calls) const;
  Runner& running_worker();

  ProcessRunner worker_;
  ReferenceStore& store_;
  Path scratch_;
  std::string model_key_;
  std::string case_key_;
  bool is_running_ = false;
  std::size_t calls_asked_ = 0;
  std::size_t calls_made_ = 0;
};

}  // namespace mlrace
