#include <fmt/core.h>

#include "report/document.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9');
}

// Where GitHub would make a link of an address, or a list of the line.
bool starts_markup(std::string_view text, std::size_t index) {
  const std::string_view rest = text.substr(index);
  return rest.starts_with("://") ||
         (rest.starts_with('.') && text.substr(0, index).ends_with("www")) ||
         (index == 0 && (rest.starts_with("- ") || rest.starts_with("+ ")));
}

std::string escape(const std::string& raw) {
  constexpr std::string_view kMarkup = "\\`*_[]|~$#";
  const std::string text = printable(raw);
  std::string escaped;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    const bool inside_word = index > 0 && index + 1 < text.size() &&
                             is_word_letter(text[index - 1]) && is_word_letter(text[index + 1]);
    if (letter == '<') {
      escaped += "&lt;";
    } else if (letter == '>') {
      escaped += "&gt;";
    } else if (letter == '&') {
      escaped += "&amp;";
    } else if (letter == '@' && !inside_word) {
      escaped += "@&#8288;";  // A word joiner, or else a pull request would notify a stranger.
    } else {
      const bool is_markup =
          kMarkup.find(letter) != std::string_view::npos || starts_markup(text, index);
      if (is_markup && (letter != '_' || !inside_word)) escaped += '\\';
      escaped += letter;
    }
  }
  return escaped;
}

std::string table_line(const Strings& cells) { return fmt::format("| {} |\n", join(cells, " | ")); }

std::string markdown_of(const Heading& heading) {
  return fmt::format("### {}\n", escape(heading.text));
}

std::string markdown_of(const Paragraph& paragraph) {
  const std::string text = escape(paragraph.text);
  if (paragraph.tone == Tone::strong) return fmt::format("**{}**\n", text);
  return fmt::format("{}{}\n", paragraph.tone == Tone::warning ? "> " : "", text);
}

std::string markdown_of(const Table& table) {
  Strings titles;
  Strings rules;
  for (const Table::Column& column : table.columns) {
    titles.push_back(escape(column.title));
    rules.emplace_back(column.is_numeric ? "--:" : "---");
  }
  std::string text = table_line(titles) + table_line(rules);
  for (const Table::Row& row : table.rows) {
    Strings cells;
    for (const std::string& cell : row.cells) cells.push_back(escape(cell));
    cells.resize(table.columns.size());
    // Markdown has no spanning cells, and the last column is the one for words.
    if (!row.remark.empty()) cells.back() = escape(row.remark);
    text += table_line(cells);
  }
  return text;
}

}  // namespace

std::string render_markdown(const Document& document) {
  Strings blocks;
  for (const Block& block : document) {
    blocks.push_back(std::visit([](const auto& held) { return markdown_of(held); }, block));
  }
  return join(blocks, "\n");
}

}  // namespace mlrace
