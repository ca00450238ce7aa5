#include "report/dry_run_report.hpp"

#include <algorithm>

#include "domain/dry_run.hpp"
#include "domain/json.hpp"
#include "support/error.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

Tone tone_of(ExpectedFit fit) {
  if (fit == ExpectedFit::will_not_fit || fit == ExpectedFit::unsupported) return Tone::bad;
  if (fit == ExpectedFit::may_not_fit) return Tone::warning;
  return fit == ExpectedFit::too_long ? Tone::quiet : Tone::plain;
}

Table case_list(const DryRun& dry_run) {
  constexpr double kMillion = 1e6;
  Table table{{{"model"},
               {"task"},
               {"shape"},
               {"precision"},
               {"parameters", true, 1},
               {"memory", true},
               {"outlook"}}};
  for (const auto& [spec, parameters, memory, fit] : dry_run.rows) {
    table.rows.push_back(
        {{describe_model(spec), spec.task.name(), describe_shape(spec), spec.precision.name(),
          parameters ? format_number(*parameters / kMillion) + "M" : "-",
          memory ? format_bytes(*memory) : "-", std::string(name_of(fit))},
         tone_of(fit)});
  }
  return table;
}

std::string conclusion(const DryRun& dry_run) {
  Strings counts;
  for (const ExpectedFit fit : {ExpectedFit::will_not_fit, ExpectedFit::may_not_fit,
                                ExpectedFit::too_long, ExpectedFit::unsupported}) {
    const auto count = std::ranges::count(dry_run.rows, fit, &DryRun::Row::fit);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name_of(fit)));
  }
  return fmt::format("{} under a memory limit of {}{}.", count_of(dry_run.rows.size(), "case"),
                     format_bytes(dry_run.memory_limit),
                     counts.empty() ? "" : ": " + join(counts, ", "));
}

Document document_of(const DryRun& dry_run) {
  Document document{Paragraph{"A dry run: nothing is measured.", Tone::quiet}};
  if (!dry_run.file.empty()) document.emplace_back(Paragraph{"Plan: " + dry_run.file.string()});

  document.emplace_back(Paragraph{"Contenders: " + enumerate(dry_run.plan.contender_names())});

  document.emplace_back(Heading{"Downloads"});
  Table downloads{{{"kind"}, {"name"}, {"size on disk", true}}};
  for (const auto& [kind, name, size] : dry_run.downloads) {
    downloads.rows.push_back({{kind, name, format_bytes(size)}});
  }
  document.push_back(downloads.rows.empty() ? Block(Paragraph{"None."}) : Block(downloads));

  document.emplace_back(Heading{"Cases"});
  document.emplace_back(case_list(dry_run));
  document.emplace_back(Paragraph{conclusion(dry_run), Tone::strong});
  document.emplace_back(
      Paragraph{"Sizes are estimates from the configs. Memory is PyTorch's peak; TensorFlow and "
                "Keras can take twice as much.",
                Tone::quiet});
  return document;
}

Json json_of(const DryRun& dry_run) {
  const Json plan = dry_run.plan;
  Json json{{"schema", 1},
            {"dry_run", true},
            {"plan_file", dry_run.file.empty() ? Json() : Json(dry_run.file)},
            {"models", plan.at("models")},
            {"contenders", plan.at("contenders")},
            {"memory_limit_mib", to_mib(dry_run.memory_limit)},
            {"downloads", Json::array()},
            {"cases", Json::array()}};
  for (const auto& [kind, name, size] : dry_run.downloads) {
    json["downloads"].push_back({{"kind", kind}, {"name", name}, {"bytes", size}});
  }
  for (const auto& [spec, parameters, memory, fit] : dry_run.rows) {
    Json& entry = json["cases"].emplace_back(spec);
    entry["parameters"] = parameters;
    entry["expected_memory_mib"] = memory ? Json(*memory / kMiB) : Json();
    entry["outlook"] = name_of(fit);
  }
  return json;
}

}  // namespace

std::string render(const DryRun& dry_run, Format format, const Terminal& terminal) {
  if (format == Format::csv) throw InputError("a dry run has no CSV; use --format json");
  if (format == Format::json) return dump_json(json_of(dry_run), 2) + '\n';
  const Document document = document_of(dry_run);
  return format == Format::markdown ? render_markdown(document) : render_text(document, terminal);
}

}  // namespace mlrace
