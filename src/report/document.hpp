#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/names.hpp"

namespace mlrace {

// What people read, apart from how it is drawn. All text is raw: each renderer escapes it.

/// How a piece of text is emphasised.
enum class Tone { plain, strong, quiet, good, warning, bad, command };
constexpr auto names_of(Tone /*tag*/) {
  using enum Tone;
  return std::to_array<EnumName<Tone>>({{plain, "plain"},
                                        {strong, "strong"},
                                        {quiet, "quiet"},
                                        {good, "good"},
                                        {warning, "warning"},
                                        {bad, "bad"},
                                        {command, "command"}});
}

/// Begins a section.
struct Heading {
  std::string text;
};

/// Prose, which a renderer may wrap.
struct Paragraph {
  std::string text;
  Tone tone = Tone::plain;
  /// The mark before a figure that it explains. It is left out with the columns that have it.
  std::optional<char> key_to;
};

/// Rows of cells under titled columns.
struct Table {
  struct Column {
    std::string title;
    bool is_numeric = false;
    /// On a narrow terminal, columns are left out from the highest of these down to 1.
    int drop_priority = 0;
  };

  struct Row {
    std::vector<std::string> cells;
    Tone tone = Tone::plain;
    /// Runs on from the last cell, across the columns that the row leaves empty.
    std::string remark;
  };

  std::vector<Column> columns;
  std::vector<Row> rows;
};

using Block = std::variant<Heading, Paragraph, Table>;
using Document = std::vector<Block>;

inline void append(Document& document, Document more) {
  std::ranges::move(more, std::back_inserter(document));
}

/// What the destination of plain text can show.
struct Terminal {
  bool colour = false;
  std::optional<std::size_t> width;  ///< Prose is wrapped to it; in a pipe, lines stay whole.
};

/// Breaks `text` at spaces to fit the terminal, given that it starts `indent` columns in.
std::string wrap(const std::string& text, std::size_t indent, const Terminal& terminal);
/// `text` in the tone's colour, if the terminal has colours.
std::string paint(const std::string& text, Tone tone, const Terminal& terminal);

std::string render_text(const Document& document, const Terminal& terminal);
std::string render_markdown(const Document& document);
std::string render_html(const Document& document);

/// `text` as the content of an element or of a quoted attribute.
std::string escape_html(std::string_view text);

}  // namespace mlrace
