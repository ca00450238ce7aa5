#include "cli/output.hpp"

#include <algorithm>
#include <cerrno>
#include <iostream>

#include <unistd.h>

#include "cli/command.hpp"
#include "domain/dry_run.hpp"
#include "domain/json.hpp"
#include "report/comparison_report.hpp"
#include "report/dry_run_report.hpp"
#include "report/page.hpp"
#include "store/store.hpp"
#include "support/json.hpp"
#include "tasks/run_options.hpp"

namespace mlrace::cli {
namespace {

std::string extension_of(const Path& file) { return lowercase(file.extension().string()); }

std::optional<Format> format_for(const Path& file) {
  const std::string extension = extension_of(file);
  if (extension == ".json") return Format::json;
  if (extension == ".csv") return Format::csv;
  if (extension == ".md") return Format::markdown;
  return std::nullopt;
}

bool wants_json(const Options& options) {
  return options.choice(option::kFormat, {"table", "json"}) == "json";
}

// A stack that the user did not name is only an offer, so it may fail if another has run the case.
bool went_well(const Run& run) {
  bool measured = false;
  for (const auto& [position, outcome] : run.cases) {
    const bool has_result = std::ranges::count(outcome.results, Status::ok, &Result::status) > 0;
    for (const Result& result : outcome.results) {
      if (is_failure(result.status) && !(has_result && run.plan.is_unasked(result.name)))
        return false;
    }
    measured = measured || has_result;
  }
  return measured;
}

}  // namespace

void print(const std::string& text) {
  if (std::cout << text << std::flush) return;
  if (errno == EPIPE) return;  // The reader has seen enough, as with `| head`.
  throw Error("cannot write to standard output: {}", last_system_error());
}

bool is_standard_output(const std::string& file) { return file == "-" || file == "/dev/stdout"; }

Output::Output(const Options& options, const Context& context, Format otherwise)
    : context_(context), format_(otherwise) {
  if (const auto file = options.text(option::kOutput); file && !is_standard_output(*file)) {
    file_ = user_path(*file);
    require_writable(*file_);
    format_ = format_for(*file_).value_or(format_);
    is_page_ = extension_of(*file_) == ".html" && !options.has(option::kFormat);
  }

  format_ = options.choice<Format>(option::kFormat).value_or(format_);
}

template <typename Subject, typename Content>
void Output::deliver(const Subject& subject, Content content, const std::string& elsewhere) const {
  const Terminal terminal = terminal_at(STDOUT_FILENO);
  if (!file_) {
    print(render(subject, format_, terminal));
    return;
  }
  try {
    write_file(*file_, content());
  } catch (const Error& error) {
    print(render(subject, format_, terminal));
    throw Error("{}; the results are above{}", error.what(), elsewhere);
  }
  print(render(subject, Format::table, terminal));
}

void Output::deliver(const Run& run) const {
  const auto content = [&] {
    if (!is_page_ || run.cases.empty()) return render(run, format_);
    Run whole = run;
    if (whole.samples.empty() && !whole.imported)
      Store(context_.paths.store, Store::Access::read).load_samples(whole);
    return render_page({std::move(whole)}, context_.paths.data);
  };
  deliver(run, content, ", and in: mlrace show " + run.id);
}

void Output::deliver(const Comparison& comparison) const {
  if (is_page_) throw InputError("a comparison is no page; for one, see mlrace report");
  deliver(comparison, [&] { return render(comparison, format_); }, "");
}

void Output::deliver(const DryRun& dry_run) const {
  print(render(dry_run, file_ ? Format::table : format_, terminal_at(STDOUT_FILENO)));
}

int status_of(const Comparison& comparison) {
  if (comparison.trips()) return kRegression;
  return comparison.has_judged() ? kSuccess : kFailure;
}

int conclude(const RunOutcome& ended, const Output& output, Console& console) {
  const Run& run = ended.run;
  console.clear();
  output.deliver(run);
  if (ended.error) throw Error("{}, then: mlrace resume {}", *ended.error, run.id);
  if (ended.interrupted) {
    console.note(fmt::format("Interrupted. To measure the rest: mlrace resume {}", run.id));
    return kInterrupted;
  }
  if (ended.detached) return kSuccess;
  const auto comparison = compare_with_baseline(run);
  return std::max(comparison ? status_of(*comparison) : kSuccess,
                  went_well(run) ? kSuccess : kFailure);
}

void check_listing_format(const Options& options) { static_cast<void>(wants_json(options)); }

void print_listing(const Options& options, const Document& document, const Json& json) {
  print(wants_json(options) ? dump_json(json, 2) + '\n'
                            : render_text(document, terminal_at(STDOUT_FILENO)));
}

}  // namespace mlrace::cli
