#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "app/session.hpp"
#include "cli/command.hpp"
#include "report/preview.hpp"

namespace mlrace::cli {

constexpr OptionSpec kFormatOption{"format", "table|json|csv|markdown", "Output",
                                   "How to print (default: table, or by --output's extension)"};
constexpr OptionSpec kOutputOption{"output", "FILE", "Output",
                                   "Write to FILE, and print only the table"};
constexpr OptionSpec kVerboseOption{"verbose", "", "Output", "Show what the workers print"};
constexpr OptionSpec kListingFormatOption{"format", "table|json", "Output",
                                          "How to print (default: table)"};

/// Where and how a run is to be printed. It is checked on creation, before any work is done.
class Output {
 public:
  explicit Output(const Options& options);

  /// If the file cannot be written, the run goes to standard output before the Error is thrown.
  void deliver(const Run& run) const;
  /// Always to standard output, so that a dry run replaces no file of results.
  void deliver(const Preview& preview) const;

 private:
  Format format_ = Format::table;
  std::optional<Path> file_;
};

/// Prints all that the session found, and returns the exit status for it.
int conclude(const Session& session, const Output& output, Console& console);

/// Throws InputError now, and not after the work, if print_listing would.
void check_listing_format(const Options& options);

/// Prints `document`, or `json` if --format asks for that.
void print_listing(const Options& options, const Document& document,
                   const nlohmann::ordered_json& json);

}  // namespace mlrace::cli
