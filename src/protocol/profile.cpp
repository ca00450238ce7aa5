#include "protocol/profile.hpp"

#include <cstdint>

#include "domain/failure.hpp"

namespace mlrace {

std::vector<OperatorRun> read_operators(const Path& file) {
  constexpr Bytes kLargest = 256 * kMiB;
  const Json listed = parse_json(read_text_file(file, kLargest));
  if (!listed.is_array())
    throw Failure(Status::unsupported, "its step has too many operators; try a smaller case");
  std::vector<OperatorRun> operators;
  for (const Json& one : listed) {
    OperatorRun& run = operators.emplace_back(
        OperatorRun{.name = one.at("name"),
                    .scopes = one.at("scopes"),
                    .pass = enum_named<Pass>(one.value("phase", "")).value_or(Pass::main),
                    .time = std::chrono::nanoseconds(one.at("ns").get<std::int64_t>()),
                    .is_fallback = one.value("is_fallback", false)});
    if (const Json& start = one.at("start_ns"); !start.is_null())
      run.start = std::chrono::nanoseconds(start.get<std::int64_t>());
  }
  return operators;
}

std::vector<ModuleWork> read_outline(const Json& modules) {
  std::vector<ModuleWork> outline;
  for (const Json& module : modules) {
    const Json& flops = module.at("flops");
    outline.push_back({.path = module.at("path"),
                       .class_name = module.at("class"),
                       .operators = module.at("operators"),
                       .flops = flops.value(name_of(Pass::main), 0.0),
                       .backward_flops = flops.value(name_of(Pass::backward), 0.0),
                       .weight_bytes = module.at("weight_bytes")});
  }
  return outline;
}

}  // namespace mlrace
