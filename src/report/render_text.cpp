#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "report/document.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

constexpr std::string_view kGutter = "  ";
constexpr std::size_t kNarrowest = 30;

std::string_view ansi_code_of(Tone tone) {
  switch (tone) {
    case Tone::plain:
      break;
    case Tone::strong:
    case Tone::command:
      return "1";
    case Tone::quiet:
      return "2";
    case Tone::bad:
      return "31";
    case Tone::good:
      return "32";
    case Tone::warning:
      return "33";
  }
  return "0";
}

class TextRenderer {
 public:
  explicit TextRenderer(const Terminal& terminal) : terminal_(terminal) {}

  void operator()(const Heading& heading) {
    if (!text_.empty()) text_ += '\n';
    add_line(wrap(printable(heading.text), 0, terminal_), Tone::strong);
    margin_ = kGutter;
  }

  void operator()(const Paragraph& paragraph) {
    const std::string text = printable(paragraph.text);
    const bool is_for_copying = paragraph.tone == Tone::command;
    const std::size_t start = text_.size();
    add_line(margin_ + (is_for_copying ? text : wrap(text, margin_.size(), terminal_)),
             paragraph.tone);
    if (paragraph.key_to) keys_.push_back({*paragraph.key_to, start, text_.size() - start});
  }

  void operator()(const Table& table) {
    std::vector<Table::Row> rows{{.tone = Tone::quiet}};
    for (const Table::Column& column : table.columns) rows[0].cells.push_back(column.title);
    rows.insert(rows.end(), table.rows.begin(), table.rows.end());

    std::vector<std::size_t> widths(table.columns.size());
    for (Table::Row& row : rows) {
      for (std::size_t index = 0; index < row.cells.size(); ++index) {
        row.cells[index] = printable(row.cells[index]);
        widths[index] = std::max(widths[index], display_width(row.cells[index]));
      }
    }
    hide_what_does_not_fit(table, widths);
    const auto parts = parts_that_fit(widths);
    for (const auto& part : parts) {
      for (const Table::Row& row : rows) {
        // A remark follows the last of its row's cells.
        if (row.cells.size() > 1 || &part == &parts.front())
          add_row(row, table, part, row.cells.size() <= 1 || &part == &parts.back());
      }
    }
  }

  [[nodiscard]] std::string text() && {
    for (const auto& [mark, start, size] : std::views::reverse(keys_)) {
      if (!marks_shown_.contains(mark)) text_.erase(start, size);
    }
    return std::move(text_);
  }

 private:
  // Where the text explains a mark.
  struct Key {
    char mark;
    std::size_t start;
    std::size_t size;
  };

  // A hidden column gets a width of 0.
  void hide_what_does_not_fit(const Table& table, std::vector<std::size_t>& widths) const {
    std::size_t total = margin_.size();
    std::multimap<int, std::size_t, std::greater<>> by_priority;
    for (std::size_t index = 0; index < widths.size(); ++index) {
      total += widths[index] + (index > 0 ? kGutter.size() : 0);
      by_priority.emplace(table.columns[index].drop_priority, index);
    }
    for (const auto& [drop_priority, index] : by_priority) {
      if (drop_priority == 0 || total <= terminal_.width.value_or(total)) break;
      total -= std::exchange(widths[index], 0) + kGutter.size();
    }
  }

  // What is still too wide goes on underneath, beside the first column again.
  [[nodiscard]] std::vector<std::vector<std::size_t>> parts_that_fit(
      const std::vector<std::size_t>& widths) const {
    std::vector<std::vector<std::size_t>> parts{widths};
    const std::size_t start = margin_.size() + widths.front();
    for (std::size_t index = 1, total = start; index < widths.size(); ++index) {
      if (widths[index] == 0) continue;
      const std::size_t more = kGutter.size() + widths[index];
      if (total > start && total + more > terminal_.width.value_or(total + more)) {
        const auto from = static_cast<std::ptrdiff_t>(index);
        std::fill(parts.back().begin() + from, parts.back().end(), 0);
        parts.push_back(widths);
        std::fill(parts.back().begin() + 1, parts.back().begin() + from, 0);
        total = start;
      }
      total += more;
    }
    return parts;
  }

  void add_row(const Table::Row& row, const Table& table, const std::vector<std::size_t>& widths,
               bool with_remark) {
    std::string line = margin_;
    for (std::size_t index = 0; index < row.cells.size(); ++index) {
      if (widths[index] == 0) continue;
      const std::string& cell = row.cells[index];
      if (table.columns[index].is_numeric) {
        for (const char mark : cell.substr(0, cell.find_first_of("0123456789")))
          marks_shown_.insert(mark);
      }
      const std::string padding(widths[index] - display_width(cell), ' ');
      line += table.columns[index].is_numeric ? padding + cell : cell + padding;
      line += kGutter;
    }
    const std::string remark = with_remark ? printable(row.remark) : "";
    std::size_t indent = display_width(line);
    const std::size_t needed = indent + std::min(kNarrowest, display_width(remark));
    if (!remark.empty() && needed > terminal_.width.value_or(needed)) {
      indent = margin_.size() + kGutter.size();
      line.erase(line.find_last_not_of(' ') + 1);
      line += '\n' + std::string(indent, ' ');
    }
    line += wrap(remark, indent, terminal_);
    line.erase(line.find_last_not_of(' ') + 1);
    add_line(line, row.tone);
  }

  void add_line(const std::string& line, Tone tone) {
    text_ += paint(line, tone, terminal_) + '\n';
  }

  const Terminal& terminal_;
  std::string text_;
  std::string margin_;
  std::vector<Key> keys_;
  std::set<char> marks_shown_;
};

}  // namespace

std::string wrap(const std::string& text, std::size_t indent, const Terminal& terminal) {
  if (!terminal.width || *terminal.width < indent + kNarrowest) return text;
  std::string wrapped;
  std::size_t column = indent;
  for (const std::string& word : split(text, ' ')) {
    const std::size_t width = display_width(word);
    if (column > indent) {
      const bool fits = column + 1 + width <= *terminal.width;
      wrapped += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    wrapped += word;
    column += width;
  }
  return wrapped;
}

std::string paint(const std::string& text, Tone tone, const Terminal& terminal) {
  if (!terminal.colour || tone == Tone::plain) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", ansi_code_of(tone), text);
}

std::string render_text(const Document& document, const Terminal& terminal) {
  TextRenderer renderer(terminal);
  for (const Block& block : document) std::visit(renderer, block);
  return std::move(renderer).text();
}

}  // namespace mlrace
