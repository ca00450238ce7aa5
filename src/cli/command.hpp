#pragma once

#include <string>
#include <vector>

#include "report/console.hpp"
#include "run/context.hpp"
#include "support/options.hpp"

namespace mlrace::cli {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;
constexpr int kBadInput = 2;
constexpr int kRegression = 3;
constexpr int kInterrupted = 130;

/// One use of a subcommand, as it was typed.
struct Invocation {
  Strings operands;
  Options options;
  std::string command_line;
  Console& console;

  /// Finds mlrace's own files. Throws Error.
  [[nodiscard]] Context context() const;
};

/// A subcommand, described as data, so that only one file knows the argument parser.
struct Subcommand {
  struct Operand {
    std::string name;
    std::string help;
    int least = 0;
    int most = 0;
  };

  std::string name;
  std::string summary;
  Operand operand;
  std::vector<OptionSpec> options;
  std::string examples;
  int (*execute)(const Invocation&) = nullptr;
};

Subcommand run_command();
Subcommand explain_command();
Subcommand resume_command();
Subcommand show_command();
Subcommand report_command();
Subcommand compare_command();
Subcommand import_command();
Subcommand share_command();
Subcommand list_command();
Subcommand history_command();
Subcommand delete_command();
Subcommand stacks_command();
Subcommand cache_command();
Subcommand legacy_command();
Subcommand tune_command();
Subcommand recipe_command();
Subcommand predict_command();
Subcommand serve_command();
Subcommand doctor_command();
Subcommand job_command();
Subcommand completion_command();

/// In the order of the help.
std::vector<Subcommand> all_commands();

/// Parses the arguments and carries out the subcommand. Returns the exit status.
int dispatch(const std::vector<Subcommand>& subcommands, const Strings& arguments);

}  // namespace mlrace::cli
