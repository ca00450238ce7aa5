#include "report/preview.hpp"

#include <algorithm>

#include "domain/json.hpp"
#include "support/error.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

Tone tone_of(Outlook outlook) {
  if (outlook == Outlook::will_not_fit) return Tone::bad;
  if (outlook == Outlook::may_not_fit) return Tone::warning;
  return outlook == Outlook::too_long ? Tone::quiet : Tone::plain;
}

Grid case_list(const Preview& preview) {
  constexpr double kMillion = 1e6;
  Grid grid{{{"model"},
             {"task"},
             {"shape"},
             {"precision"},
             {"parameters", true, 1},
             {"memory", true},
             {"outlook"}}};
  for (const auto& [spec, parameters, memory, outlook] : preview.rows) {
    grid.rows.push_back({{describe_model(spec), spec.task, describe_shape(spec), spec.precision,
                          parameters ? format_number(*parameters / kMillion) + "M" : "-",
                          memory ? format_bytes(*memory) : "-", std::string(name_of(outlook))},
                         tone_of(outlook)});
  }
  return grid;
}

std::string conclusion(const Preview& preview) {
  Strings counts;
  for (const Outlook outlook : {Outlook::will_not_fit, Outlook::may_not_fit, Outlook::too_long}) {
    const auto count = std::ranges::count(preview.rows, outlook, &Preview::Row::outlook);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name_of(outlook)));
  }
  return fmt::format("{} under a memory limit of {}{}.", count_of(preview.rows.size(), "case"),
                     format_bytes(preview.memory_limit),
                     counts.empty() ? "" : ": " + join(counts, ", "));
}

Document document_of(const Preview& preview) {
  Document document{Paragraph{"A dry run: nothing is measured.", Tone::quiet}};
  if (!preview.file.empty()) document.emplace_back(Paragraph{"Plan: " + preview.file.string()});
  Strings names;
  for (const Contender& contender : preview.plan.contenders) names.push_back(contender.name);
  document.emplace_back(Paragraph{"Contenders: " + enumerate(names)});

  document.emplace_back(Heading{"Downloads"});
  Grid downloads{{{"kind"}, {"name"}, {"size on disk", true}}};
  for (const auto& [kind, name, size] : preview.downloads) {
    downloads.rows.push_back({{kind, name, format_bytes(size)}});
  }
  document.push_back(downloads.rows.empty() ? Block(Paragraph{"None."}) : Block(downloads));

  document.emplace_back(Heading{"Cases"});
  document.emplace_back(case_list(preview));
  document.emplace_back(Paragraph{conclusion(preview), Tone::strong});
  document.emplace_back(
      Paragraph{"Sizes are estimates from the configs. Memory is PyTorch's peak; TensorFlow and "
                "Keras can take twice as much.",
                Tone::quiet});
  return document;
}

Json json_of(const Preview& preview) {
  const Json plan = preview.plan;
  Json json{{"schema", 1},
            {"dry_run", true},
            {"plan_file", preview.file.empty() ? Json() : Json(preview.file)},
            {"models", plan.at("models")},
            {"contenders", plan.at("contenders")},
            {"memory_limit_mib", to_mib(preview.memory_limit)},
            {"downloads", Json::array()},
            {"cases", Json::array()}};
  for (const auto& [kind, name, size] : preview.downloads) {
    json["downloads"].push_back({{"kind", kind}, {"name", name}, {"bytes", size}});
  }
  for (const auto& [spec, parameters, memory, outlook] : preview.rows) {
    Json& entry = json["cases"].emplace_back(spec);
    entry["parameters"] = parameters;
    entry["expected_memory_mib"] = memory ? Json(*memory / kMiB) : Json();
    entry["outlook"] = name_of(outlook);
  }
  return json;
}

}  // namespace

std::string render(const Preview& preview, Format format, const Terminal& terminal) {
  if (format == Format::csv) throw InputError("a dry run has no CSV; use --format json");
  if (format == Format::json) return dump_json(json_of(preview), 2) + '\n';
  const Document document = document_of(preview);
  return format == Format::markdown ? render_markdown(document) : render_text(document, terminal);
}

}  // namespace mlrace
