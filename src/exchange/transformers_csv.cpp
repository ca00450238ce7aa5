#include "exchange/transformers_csv.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tuple>

#include <re2/re2.h>

#include "exchange/foreign_run.hpp"
#include "exchange/number_style.hpp"
#include "exchange/sheet.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr std::size_t kMostFigures = 100'000;

// One figure of the file with its place, all still as text.
struct Entry {
  std::size_t line = 0;
  std::string model;
  std::string batch;
  std::string seq;
  std::string figure;
};

// Which column holds what. The 2019 layout has `shapes`, and the 2020 one the rest.
class Header {
 public:
  explicit Header(const SheetRow& row) : line_(row.line) {
    static const RE2 shape(R"((\d+)[x×*](\d+))");
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      std::string title = lowercase(row.cells[column]);
      std::erase_if(title,
                    [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
      if (title.empty()) continue;
      width_ = column + 1;
      if (std::string batch, seq; RE2::FullMatch(title, shape, &batch, &seq)) {
        shapes_.emplace_back(column, batch, seq);
      } else if (!contains(Strings{"model", "batchsize", "sequencelength", "result"}, title)) {
        unknown_.push_back(row.cells[column]);
      } else if (!named_.emplace(title, column).second) {
        repeated_ = row.cells[column];
      }
    }
  }

  [[nodiscard]] bool is_wide() const { return !shapes_.empty(); }
  [[nodiscard]] bool is_known() const {
    return named_.contains("model") && (is_wide() || named_.size() == 4);
  }

  void check(Progress& progress) const {
    if (repeated_) throw Error("line {} has the column '{}' twice; keep one", line_, *repeated_);
    if (!unknown_.empty()) {
      progress.note(fmt::format("Left out {} of line {}: {}", count_of(unknown_.size(), "column"),
                                line_, shorten(enumerate(unknown_), 200)));
    }
  }

  [[nodiscard]] bool is_summary(const SheetRow& row) const {
    static const RE2 label(R"((?i)(total|sum|average|mean|median):?)");
    const std::size_t column = named_.at("model");
    return column < row.cells.size() && RE2::FullMatch(row.cells[column], label);
  }

  void add_entries(const SheetRow& row, std::vector<Entry>& entries) const {
    const Strings& cells = row.cells;
    if (cells.size() < width_ ||
        !std::ranges::all_of(std::span(cells).subspan(width_), &std::string::empty)) {
      throw Error(
          "line {} has {}, and the header has {}{}", row.line, count_of(cells.size(), "cell"),
          width_,
          cells.size() > width_ ? "; quote any decimal comma, or save with semicolons" : "");
    }
    const auto cell = [&](const char* title) { return cells[named_.at(title)]; };
    if (cell("model").empty()) throw Error("line {} names no model", row.line);
    if (!is_wide()) {
      entries.push_back(
          {row.line, cell("model"), cell("batchsize"), cell("sequencelength"), cell("result")});
    }
    for (const auto& [column, batch, seq] : shapes_) {
      entries.push_back({row.line, cell("model"), batch, seq, cells[column]});
    }
  }

 private:
  std::size_t line_;
  std::size_t width_ = 0;
  std::map<std::string, std::size_t> named_;
  std::vector<std::tuple<std::size_t, std::string, std::string>> shapes_;
  Strings unknown_;
  std::optional<std::string> repeated_;
};

struct Table {
  char separator = ',';
  bool is_wide = false;
  std::vector<Entry> entries;
};

std::vector<Entry> entries_below(std::span<const SheetRow> rows, Progress& progress) {
  Header header(rows.front());
  header.check(progress);
  std::vector<Entry> entries;
  for (const SheetRow& row : rows.subspan(1)) {
    const auto empty_cells = std::ranges::count_if(row.cells, &std::string::empty);
    if (const Header again(row); again.is_known()) {  // Files that were joined.
      header = again;
      header.check(progress);
    } else if (std::ssize(row.cells) - empty_cells == 1) {
      progress.note(fmt::format("Left out line {}, which has no figures", row.line));
    } else if (header.is_summary(row)) {
      progress.note(fmt::format("Left out line {}, which sums up the others", row.line));
    } else {
      header.add_entries(row, entries);
    }
    if (entries.size() > kMostFigures)
      throw Error("it has more than {} figures; split it", kMostFigures);
  }
  return entries;
}

// The separator is the one under which there is a header. Titles may come before that.
Table find_table(std::string_view text, Progress& progress) {
  for (const char separator : {',', ';', '\t', '|'}) {
    const std::vector<SheetRow> rows = read_sheet(text, separator);
    const auto header =
        std::ranges::find_if(rows, [](const SheetRow& row) { return Header(row).is_known(); });
    if (header == rows.end()) continue;
    return {separator, Header(*header).is_wide(), entries_below({header, rows.end()}, progress)};
  }
  throw Error(
      "it is not JSON, and no line is a header such as 'model,1x8,1x64' or "
      "'model,batch_size,sequence_length,result'");
}

bool is_absent(const std::string& figure) {
  static const RE2 absent(R"((?i)|[-–—]|#?n[/.]?a\.?|nan|none|null)");
  return RE2::FullMatch(figure, absent);
}

int read_extent(const std::string& cell, const NumberStyle& style) {
  constexpr double kLargest = 1 << 24;
  const double value = style.read(cell);
  if (value < 1 || value > kLargest || value != std::floor(value)) {
    throw Error("'{}' is not a batch size or a sequence length", cell);
  }
  return static_cast<int>(value);
}

// The 2020 tool wrote megabytes, always whole, under the same header as seconds.
void require_seconds(const Table& table) {
  constexpr std::int64_t kLeastMegabytes = 50;
  bool has_figures = false;
  for (const Entry& entry : table.entries) {
    if (is_absent(entry.figure)) continue;
    if (parse_integer(entry.figure).value_or(0) < kLeastMegabytes) return;
    has_figures = true;
  }
  if (!has_figures) return;
  throw Error("its results are ambiguous: megabytes or seconds; pass --unit MB or --unit s");
}

Result result_of(Figure figure, const Case& spec, const ImportHints& hints) {
  const std::string stack = hints.stack.value_or("imported");
  if (!figure)
    return failed_result({stack, stack}, Status::unsupported,
                         "the file has no figure, and no reason");
  Result result{.name = stack, .stack = stack};
  if (hints.unit == FigureUnit::megabytes) {
    (spec.on_gpu() ? result.card.peak_device_mib : result.peak_rss_mib) = figure;
  } else {
    const double ms = hints.unit == FigureUnit::milliseconds ? *figure : to_ms(Seconds(*figure));
    result.latency_ms = {.median = ms, .mean = ms};
  }
  return result;
}

// Less the apostrophe that keeps a spreadsheet from taking it for a formula.
std::string model_name(const std::string& cell) {
  static const RE2 guarded(R"('[=+\-@].*)");
  return RE2::FullMatch(cell, guarded) ? cell.substr(1) : cell;
}

}  // namespace

Run read_transformers_csv(std::string_view text, const ImportHints& hints, Progress& progress) {
  if (hints.model || hints.batch || hints.seq) {
    throw Error("a CSV names its models and shapes; drop --model, --batch and --seq");
  }
  const Table table = find_table(text, progress);
  NumberStyle style(hints.decimal ? std::optional(hints.decimal == DecimalMark::comma ? ',' : '.')
                                  : std::nullopt);
  for (const Entry& entry : table.entries) style.learn_from(entry.figure);
  const auto has_comma = [](const Entry& entry) {
    return entry.figure.find(',') != std::string::npos;
  };
  if (table.separator == ',' && std::ranges::none_of(table.entries, has_comma)) style.presume('.');
  if (!table.is_wide && !hints.unit) require_seconds(table);

  Run run = foreign_run(table.is_wide ? "transformers-2019" : "transformers-2020");
  std::map<std::tuple<std::string, int, int>, std::pair<std::size_t, Figure>> seen;
  for (const Entry& entry : table.entries) {
    try {
      Case spec = hinted_case(hints);
      spec.model = model_name(entry.model);
      spec.batch = read_extent(entry.batch, style);
      spec.seq = read_extent(entry.seq, style);
      const Figure figure = is_absent(entry.figure) ? Figure() : style.read(entry.figure);
      const auto [first, is_new] =
          seen.try_emplace({*spec.model, spec.batch, *spec.seq}, entry.line, figure);
      if (is_new) {
        add_lone_result(run, spec, result_of(figure, spec, hints));
      } else if (first->second.second != figure) {
        throw Error("{} has another figure in line {}; keep one", describe(spec),
                    first->second.first);
      }
    } catch (const Error& error) {
      throw Error("line {}: {}", entry.line, error.what());
    }
  }
  return run;
}

}  // namespace mlrace
