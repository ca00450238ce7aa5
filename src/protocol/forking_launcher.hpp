#pragma once

#include <map>
#include <memory>
#include <string>

#include "protocol/launcher.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// Forks Python workers from parents that have only imported, so that a framework is imported once.
///
/// The parents form a tree. Its root is a bare worker, and each other parent adds one layer of
/// imports to the one that it was forked from. So a worker holds nothing that only another needs.
/// Where a layer fails, the worker is forked from the one below, and meets the fault itself.
class ForkingLauncher final : public Launcher {
 public:
  /// Each series needs parents of its own, so any later one gets fresh processes.
  static constexpr int kSeries = 3;

  ForkingLauncher(Path keeper_program, Progress& progress);

  HeadStart prepare(const Launch& launch) override;
  bool is_prepared(const Launch& launch) override;
  [[nodiscard]] std::vector<Child*> at_work() override;
  void finish() override;
  std::unique_ptr<Connection> launch(const Launch& launch) override;
  std::string imports_of(const Launch& launch) override;
  void fit_into(Bytes room) override;

 private:
  struct Parent;
  using ParentPointer = std::shared_ptr<Parent>;

  ParentPointer parent_for(const Launch& launch);
  ParentPointer root_for(const Launch& launch);
  void advance();
  void advance(Parent& parent);
  void sleep();
  std::unique_ptr<Connection> fork(Parent& parent, const Launch& launch);

  Path keeper_program_;
  Progress& progress_;
  WaitOptions waiting_;
  std::map<std::string, ParentPointer> parents_;  // A key begins with that of the one below.
};

}  // namespace mlrace
