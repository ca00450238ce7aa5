#include "cli/output.hpp"

#include <cerrno>
#include <iostream>

#include <unistd.h>

#include "core/json.hpp"

namespace mlrace::cli {
namespace {

void print(const std::string& text) {
  if (std::cout << text << std::flush) return;
  if (errno == EPIPE) return;  // The reader has seen enough, as with `| head`.
  throw Error("cannot write to standard output: {}", last_system_error());
}

Format format_for(const Path& file) {
  const std::string extension = lowercase(file.extension().string());
  if (extension == ".json") return Format::json;
  if (extension == ".csv") return Format::csv;
  return extension == ".md" ? Format::markdown : Format::table;
}

bool wants_json(const Options& options) {
  return options.choice("format", {"table", "json"}) == "json";
}

bool went_well(const Run& run) {
  bool measured = false;
  for (const auto& [position, outcome] : run.cases) {
    for (const Result& result : outcome.results) {
      if (is_failure(result.status)) return false;
      measured = measured || result.status == Status::ok;
    }
  }
  return measured;
}

}  // namespace

Output::Output(const Options& options) {
  if (const auto file = options.text("output"); file && file != "-" && file != "/dev/stdout") {
    file_ = user_path(*file);
    require_writable(*file_);
    format_ = format_for(*file_);
  }
  constexpr auto kNames = names_of(Format{});
  if (const auto name = options.choice("format", {kNames.begin(), kNames.end()})) {
    format_ = enum_named<Format>(*name).value_or(format_);
  }
}

void Output::deliver(const Run& run) const {
  const Terminal terminal = terminal_at(STDOUT_FILENO);
  if (!file_) {
    print(render(run, format_, terminal));
    return;
  }
  try {
    write_file(*file_, render(run, format_));
  } catch (const Error& error) {
    print(render(run, format_, terminal));
    throw Error("{}; the results are above, and in: mlrace show {}", error.what(), run.id);
  }
  print(render(run, Format::table, terminal));
}

void Output::deliver(const Preview& preview) const {
  print(render(preview, file_ ? Format::table : format_, terminal_at(STDOUT_FILENO)));
}

int conclude(const Session& session, const Output& output, Console& console) {
  const Run& run = session.run;
  console.clear();
  output.deliver(run);
  if (session.error) throw Error("{}, then: mlrace resume {}", *session.error, run.id);
  if (session.interrupted) {
    console.note(fmt::format("Interrupted. To measure the rest: mlrace resume {}", run.id));
    return kInterrupted;
  }
  return went_well(run) ? kSuccess : kFailure;
}

void check_listing_format(const Options& options) { static_cast<void>(wants_json(options)); }

void print_listing(const Options& options, const Document& document, const Json& json) {
  print(wants_json(options) ? dump_json(json, 2) + '\n'
                            : render_text(document, terminal_at(STDOUT_FILENO)));
}

}  // namespace mlrace::cli
