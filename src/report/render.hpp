#pragma once

#include <array>
#include <string>

#include "domain/run.hpp"
#include "report/document.hpp"

namespace mlrace {

enum class Format { table, json, csv, markdown };
constexpr auto names_of(Format /*tag*/) {
  return std::to_array<std::string_view>({"table", "json", "csv", "markdown"});
}

std::string render(const Run& run, Format format, const Terminal& terminal = {});

}  // namespace mlrace
