#pragma once

#include <optional>
#include <string>

#include "domain/run.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"

namespace mlrace {

/// What the figures of a CSV are counted in.
enum class FigureUnit { seconds, milliseconds, megabytes };

constexpr auto names_of(FigureUnit /*tag*/) {
  using enum FigureUnit;
  return std::to_array<EnumName<FigureUnit>>(
      {{seconds, "s"}, {milliseconds, "ms"}, {megabytes, "mb"}});
}

/// What stands before the fraction in a CSV's numbers.
enum class DecimalMark { point, comma };

constexpr auto names_of(DecimalMark /*tag*/) {
  using enum DecimalMark;
  return std::to_array<EnumName<DecimalMark>>({{point, "point"}, {comma, "comma"}});
}

/// What the user knows and another tool's file does not tell. Each is named after its flag.
struct ImportHints {
  std::optional<std::string> stack;
  std::optional<std::string> model;
  std::optional<int> batch;
  std::optional<int> seq;
  std::optional<Task> task;
  std::optional<Precision> precision;
  std::optional<Device> device;
  std::optional<FigureUnit> unit;
  std::optional<DecimalMark> decimal;

  bool operator==(const ImportHints&) const = default;
};

/// The run in a file of mlrace's JSON, of either of Hugging Face's CSV layouts, or of
/// optimum-benchmark's JSON, marked as imported. Throws InputError.
Run read_result_file(const Path& file, const ImportHints& hints, Progress& progress);

}  // namespace mlrace
