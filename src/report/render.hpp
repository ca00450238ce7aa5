#pragma once

#include <array>
#include <string>

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

/// The values of --format.
enum class Format { table, json, csv, markdown };
constexpr auto names_of(Format /*tag*/) {
  using enum Format;
  return std::to_array<EnumName<Format>>(
      {{table, "table"}, {json, "json"}, {csv, "csv"}, {markdown, "markdown"}});
}

/// The whole run, with its comparison against a baseline if it has one.
std::string render(const Run& run, Format format, const Terminal& terminal = {});

}  // namespace mlrace
