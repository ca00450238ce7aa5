#include "app/doctor.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "domain/json.hpp"
#include "plan/contenders.hpp"
#include "support/json.hpp"

namespace mlrace::cli {
namespace {

Table describe(const MachineReport& report) {
  const Machine& machine = report.machine;
  Table table{{{"part"}, {"is"}}};
  const auto add = [&](const std::string& part, const std::string& text) {
    table.rows.push_back({{part, text}});
  };
  add("system", fmt::format("{} on {}", machine.os, machine.architecture));
  add("cpu", fmt::format("{}: {}, {}, {}", machine.cpu,
                         count_of(static_cast<std::size_t>(machine.cores), "core"),
                         count_of(static_cast<std::size_t>(machine.logical_cpus), "thread"),
                         report.vector_instructions));
  add("memory", format_bytes(machine.memory_mib * kMiB));
  for (std::size_t index = 0; index < machine.gpus.size(); ++index) {
    const Gpu& gpu = machine.gpus[index];
    add(fmt::format("cuda:{}", index),
        fmt::format("{}: {}, driver {}, CUDA {}", gpu.name, format_bytes(gpu.memory_mib * kMiB),
                    gpu.driver, gpu.cuda));
  }
  if (report.why_no_gpu) add("gpu", "none, as " + *report.why_no_gpu);
  add("compiler",
      report.compiler.value_or("none; torch-compile, libtorch, torch-aoti and llama.cpp need one"));
  return table;
}

constexpr OptionSpec kDoctorsPython{"python", "PATH", "Ceilings",
                                    "Whose PyTorch measures tf32, bf16 and fp16"};

Table tabulate(const std::vector<Ceiling>& ceilings) {
  Strings types;
  for (const Ceiling& ceiling : ceilings) {
    for (const auto& [type, rate] : ceiling.reduced_flop_per_s) {
      if (!contains(types, type)) types.push_back(type);
    }
  }
  Table table{{{"device"}, {"fp32 GFLOP/s", true}, {"memory GB/s", true}}};
  for (const std::string& type : types) table.columns.push_back({type + " GFLOP/s", true});
  const auto giga = [](double rate) { return format_number(rate / std::giga::num); };
  for (const Ceiling& ceiling : ceilings) {
    Strings cells{ceiling.device.name(), giga(ceiling.flop_per_s), giga(ceiling.bytes_per_s)};
    const auto& reduced = ceiling.reduced_flop_per_s;
    for (const std::string& type : types)
      cells.push_back(reduced.contains(type) ? giga(reduced.at(type)) : "-");
    table.rows.push_back({cells});
  }
  return table;
}

int doctor(const Invocation& invocation) {
  check_listing_format(invocation.options);
  std::optional<Path> python;
  if (const auto name = invocation.options.text(kDoctorsPython)) python = find_python(*name);
  const MachineReport report = check_machine(python, invocation.context());
  Document document{Heading{"Machine"}, describe(report), Heading{"Ceilings"},
                    tabulate(report.ceilings),
                    Paragraph{report.kept_ceilings == report.ceilings.size()
                                  ? "From now on, results show how near they come to these."
                                  : "The CPU was busy, so its figures are not kept.",
                              Tone::quiet}};
  if (report.why_only_fp32) {
    document.emplace_back(Paragraph{
        fmt::format("There are none below fp32: {}.", *report.why_only_fp32), Tone::quiet});
  }
  document.emplace_back(Heading{"What would spoil a measurement"});
  Json hazards = Json::array();
  for (const auto& [what, remedy] : report.hazards) {
    document.emplace_back(Paragraph{fmt::format("- {}; {}", what, remedy), Tone::warning});
    hazards.push_back({{"what", what}, {"remedy", remedy}});
  }
  if (hazards.empty()) document.emplace_back(Paragraph{"Nothing that mlrace can see.", Tone::good});
  invocation.console.clear();
  print_listing(invocation.options, document,
                {{"machine", report.machine},
                 {"vector_instructions", report.vector_instructions},
                 {"compiler", report.compiler},
                 {"ceilings", report.ceilings},
                 {"hazards", hazards}});
  return kSuccess;
}

}  // namespace

Subcommand doctor_command() {
  return {"doctor",
          "Describe the machine, measure its ceilings, and say what would spoil a measurement",
          {},
          {kDoctorsPython, kListingFormatOption},
          "  mlrace doctor",
          doctor};
}

}  // namespace mlrace::cli
