#include <fmt/core.h>

#include "report/document.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

std::string class_of(Tone tone) {
  return tone == Tone::plain ? "" : fmt::format(" class=\"{}\"", name_of(tone));
}

std::string html_of(const Heading& heading) {
  return fmt::format("<h3>{}</h3>\n", escape_html(heading.text));
}

std::string html_of(const Paragraph& paragraph) {
  return fmt::format("<p{}>{}</p>\n", class_of(paragraph.tone), escape_html(paragraph.text));
}

std::string html_of(const Table& table) {
  const auto alignment = [&](std::size_t column) {
    return table.columns[column].is_numeric ? " class=\"number\"" : "";
  };
  std::string html = "<div class=\"table\"><table><thead><tr>";
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    html +=
        fmt::format("<th{}>{}</th>", alignment(column), escape_html(table.columns[column].title));
  }
  html += "</tr></thead><tbody>\n";
  for (const Table::Row& row : table.rows) {
    html += fmt::format("<tr{}>", class_of(row.tone));
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      html += fmt::format("<td{}>{}</td>", alignment(column), escape_html(row.cells[column]));
    }
    if (row.cells.size() < table.columns.size() || !row.remark.empty()) {
      html += fmt::format(R"(<td class="remark" colspan="{}">{}</td>)",
                          std::max<std::size_t>(table.columns.size() - row.cells.size(), 1),
                          escape_html(row.remark));
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

std::string render_html(const Document& document) {
  std::string html;
  for (const Block& block : document) {
    html += std::visit([](const auto& held) { return html_of(held); }, block);
  }
  return html;
}

}  // namespace mlrace
