#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "analysis/comparison.hpp"
#include "domain/dry_run.hpp"
#include "report/console.hpp"
#include "report/render.hpp"
#include "run/context.hpp"
#include "run/outcome.hpp"
#include "support/options.hpp"
#include "tasks/run_options.hpp"

namespace mlrace::cli {

constexpr const char* kRunHelp = "A run's id, last, or a file of results";

constexpr const char* kModelFilterHelp = "Only the runs of this model";
constexpr OptionSpec kTagFilter =
    option::kTag.described_as("KEY=VALUE", "Runs", "Only the runs with this tag");

constexpr OptionSpec kListingFormatOption =
    option::kFormat.described_as("table|json", "Output", "How to print (default: table)");

/// Where and how a run is to be printed. It is checked on creation, before any work is done.
class Output {
 public:
  Output(const Options& options, const Context& context, Format otherwise = Format::table);

  /// Whether the file is to be the HTML report, which draws on the run's samples.
  [[nodiscard]] bool is_page() const { return is_page_; }

  /// If the file cannot be written, the run goes to standard output before the Error is thrown.
  void deliver(const Run& run) const;
  void deliver(const Comparison& comparison) const;
  /// Always to standard output, so that a dry run replaces no file of results.
  void deliver(const DryRun& dry_run) const;

 private:
  template <typename Subject, typename Content>
  void deliver(const Subject& subject, Content content, const std::string& elsewhere) const;

  const Context& context_;
  Format format_;
  std::optional<Path> file_;
  bool is_page_ = false;
};

/// Writes to standard output. Throws Error.
void print(const std::string& text);
/// Whether an --output names standard output rather than a file.
bool is_standard_output(const std::string& file);

/// The exit status that the comparison's gate calls for.
int status_of(const Comparison& comparison);

/// Prints all that the outcome found, and returns the exit status for it.
int conclude(const RunOutcome& ended, const Output& output, Console& console);

/// Throws InputError now, and not after the work, if print_listing would.
void check_listing_format(const Options& options);

/// Prints `document`, or `json` if --format asks for that.
void print_listing(const Options& options, const Document& document,
                   const nlohmann::ordered_json& json);

}  // namespace mlrace::cli
