#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/catalogue.hpp"
#include "process/child.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// All that it takes to start one server for one case.
struct ServerLaunch {
  Server entry;
  StringMap values;   ///< Of the entry's placeholders, but for the port, the key and the folder.
  Command command;    ///< The program, its surroundings and its CPUs.
  Strings arguments;  ///< Further ones, such as the user's.
  Path folder;        ///< An empty one, for its files.
};

/// `text` with each "{NAME}" of `values` replaced, in one pass.
std::string fill_placeholders(std::string_view text, const StringMap& values);

/// A server on a free port of the loopback interface. It ends with this object.
class ServerProcess {
 public:
  /// Throws Failure.
  ServerProcess(const ServerLaunch& launch, Progress& progress);

  /// "http://127.0.0.1:PORT".
  [[nodiscard]] std::string origin() const;
  [[nodiscard]] std::string fill(std::string_view text) const {
    return fill_placeholders(text, values_);
  }
  /// Runs the entry's command for a server that is ready, if it has one. Throws Failure.
  void prepare(Seconds timeout);
  /// From now on its output may repeat a prompt, so it is shown and no part of a Failure.
  void expect_prompts() { expects_prompts_ = true; }

  /// Takes its output, which would block it otherwise. Throws Failure if it has ended.
  void watch();
  /// What its processes hold between them.
  Bytes memory();
  [[nodiscard]] Child& child() { return child_; }

 private:
  static StringMap set_up(const ServerLaunch& launch);
  [[nodiscard]] Command command_for(const Strings& arguments) const;
  [[nodiscard]] Command serving_command() const;

  const ServerLaunch& launch_;
  Progress& progress_;
  bool expects_prompts_ = false;
  WaitOptions waiting_;
  StringMap values_;
  Child child_;
};

}  // namespace mlrace
