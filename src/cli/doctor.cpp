#include "app/checkup.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "domain/json.hpp"
#include "support/json.hpp"

namespace mlrace::cli {
namespace {

Grid describe(const Checkup& checkup) {
  const Machine& machine = checkup.machine;
  Grid grid{{{"part"}, {"is"}}};
  const auto add = [&](const std::string& part, const std::string& text) {
    grid.rows.push_back({{part, text}});
  };
  add("system", fmt::format("{} on {}", machine.os, machine.architecture));
  add("cpu", fmt::format("{}: {}, {}, {}", machine.cpu,
                         count_of(static_cast<std::size_t>(machine.cores), "core"),
                         count_of(static_cast<std::size_t>(machine.logical_cpus), "thread"),
                         checkup.vector_instructions));
  add("memory", format_bytes(machine.memory_mib * kMiB));
  for (std::size_t index = 0; index < machine.gpus.size(); ++index) {
    const Gpu& gpu = machine.gpus[index];
    add(fmt::format("cuda:{}", index),
        fmt::format("{}: {}, driver {}, CUDA {}", gpu.name, format_bytes(gpu.memory_mib * kMiB),
                    gpu.driver, gpu.cuda));
  }
  if (checkup.why_no_gpu) add("gpu", "none, as " + *checkup.why_no_gpu);
  add("compiler", checkup.compiler.value_or(
                      "none; torch-compile, libtorch, torch-aoti and llama.cpp need one"));
  return grid;
}

Grid tabulate(const std::vector<Ceiling>& ceilings) {
  Grid grid{{{"device"}, {"fp32 GFLOP/s", true}, {"memory GB/s", true}}};
  for (const Ceiling& ceiling : ceilings) {
    grid.rows.push_back({{ceiling.device, format_number(ceiling.flop_per_s / std::giga::num),
                          format_number(ceiling.bytes_per_s / std::giga::num)}});
  }
  return grid;
}

int doctor(const Invocation& invocation) {
  check_listing_format(invocation.options);
  const Checkup checkup = check_machine(invocation.context());
  Document document{
      Heading{"Machine"},
      describe(checkup),
      Heading{"Ceilings"},
      tabulate(checkup.ceilings),
      Paragraph{"From now on, results show how near they come to these.", Tone::quiet},
      Heading{"What would spoil a measurement"}};
  Json hazards = Json::array();
  for (const auto& [what, remedy] : checkup.hazards) {
    document.emplace_back(Paragraph{fmt::format("- {}; {}", what, remedy), Tone::warning});
    hazards.push_back({{"what", what}, {"remedy", remedy}});
  }
  if (hazards.empty()) document.emplace_back(Paragraph{"Nothing that mlrace can see.", Tone::good});
  invocation.console.clear();
  print_listing(invocation.options, document,
                {{"machine", checkup.machine},
                 {"vector_instructions", checkup.vector_instructions},
                 {"compiler", checkup.compiler},
                 {"ceilings", checkup.ceilings},
                 {"hazards", hazards}});
  return kSuccess;
}

}  // namespace

Subcommand doctor_command() {
  return {"doctor",
          "Describe the machine, measure its ceilings, and say what would spoil a measurement",
          {},
          {kListingFormatOption},
          "  mlrace doctor",
          doctor};
}

}  // namespace mlrace::cli
