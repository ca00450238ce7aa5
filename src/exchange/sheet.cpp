#include "exchange/sheet.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <csv.h>

#include <re2/re2.h>

#include "support/error.hpp"

namespace mlrace {
namespace {

struct Sheet {
  std::vector<SheetRow> rows;
  SheetRow row;
  std::size_t line = 0;
};

void end_cell(void* bytes, std::size_t size, void* state) {
  static const RE2 no_break_spaces(R"([\x{A0}\x{202F}\x{200B}\x{FEFF}])");
  Sheet& sheet = *static_cast<Sheet*>(state);
  std::string cell = size == 0 ? "" : std::string(static_cast<const char*>(bytes), size);
  RE2::GlobalReplace(&cell, no_break_spaces, " ");
  if (sheet.row.cells.empty()) sheet.row.line = sheet.line;
  sheet.row.cells.emplace_back(trim(cell));
}

void end_row(int /*terminator*/, void* state) {
  Sheet& sheet = *static_cast<Sheet*>(state);
  SheetRow row = std::exchange(sheet.row, {});
  if (!std::ranges::all_of(row.cells, &std::string::empty)) sheet.rows.push_back(std::move(row));
}

}  // namespace

std::vector<SheetRow> read_sheet(std::string_view text, char separator) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT_FINI);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  constexpr std::ptrdiff_t kMostCells = 2'000'000;
  const auto ends_a_cell = [&](char letter) {
    return letter == separator || letter == '\n' || letter == '\r';
  };
  if (std::ranges::count_if(text, ends_a_cell) > kMostCells)
    throw Error("it has more than {} cells; split it", kMostCells);
  Sheet sheet;
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  // A line at a time, since the library does not count them.
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(line_end), text.size() - 1) + 1;
    ++sheet.line;
    csv_parse(&parser, text.data(), length, end_cell, end_row,
              &sheet);  // NOLINT(bugprone-suspicious-stringview-data-usage): with its length.
    text.remove_prefix(length);
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&parser, end_cell, end_row, &sheet) != 0) {
    throw Error("a quote after line {} is never closed",
                sheet.rows.empty() ? 0 : sheet.rows.back().line);
  }
  return std::move(sheet.rows);
}

}  // namespace mlrace
