#include "report/capacity.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/batch_search.hpp"
#include "domain/describe.hpp"
#include "domain/figures.hpp"
#include "support/names.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

std::vector<BatchSearch> searches_in(const Run& run) {
  return run.plan.seeks_largest_batch ? batch_searches(run) : std::vector<BatchSearch>();
}

std::string limit_of(const std::string& name, const BatchBounds& bounds) {
  if (bounds.next) return "the search is unfinished";
  if (bounds.refused == nullptr)
    return "the search ends here, for the step's time or the batch's size";
  const Result& result = bounds.refused->result_of(name);
  return fmt::format("{} at batch {}: {}", name_of(result.status), bounds.refused->spec.batch,
                     result.reason.value_or(""));
}

Table trial_table(const BatchSearch& search) {
  Table table{{{"batch", true}}};
  for (const auto& [name, bounds] : search.bounds()) table.columns.push_back({name, true});
  for (const CaseResult* trial : search.trials()) {
    Strings cells{std::to_string(trial->spec.batch)};
    for (const auto& [name, bounds] : search.bounds()) {
      const auto result = std::ranges::find(trial->results, name, &Result::name);
      if (result == trial->results.end()) {
        cells.emplace_back();
      } else {
        cells.push_back(result->status == Status::ok ? format_figure(result->throughput.value)
                                                     : std::string(name_of(result->status)));
      }
    }
    table.rows.push_back({cells});
  }
  return table;
}

Table bounds_table(const BatchSearch& search, const Case& spec, const std::string& unit) {
  Table table{{{"contender"},
               {"largest batch", true},
               {peak_memory_figure(spec).title(), true},
               {"best " + unit, true},
               {"at batch", true},
               {"limit"}}};
  for (const auto& [name, bounds] : search.bounds()) {
    Table::Row& row =
        table.rows.emplace_back(Table::Row{{name}, Tone::plain, limit_of(name, bounds)});
    if (bounds.refused != nullptr && is_failure(bounds.refused->result_of(name).status)) {
      row.tone = Tone::bad;
    }
    if (bounds.largest == nullptr) continue;
    const Result& largest = bounds.largest->result_of(name);
    row.cells = {name, std::to_string(bounds.largest->spec.batch),
                 peak_memory_figure(spec).text(largest),
                 format_figure(bounds.best->result_of(name).throughput.value),
                 std::to_string(bounds.best->spec.batch)};
  }
  return table;
}

Strings unchecked_in(const BatchSearch& search) {
  Strings parts;
  for (const auto& [name, bounds] : search.bounds()) {
    if (bounds.largest == nullptr) continue;
    if (bounds.largest->result_of(name).agreement.state == AgreementState::unchecked) {
      parts.push_back(name);
    }
  }
  return parts;
}

}  // namespace

Document capacity_document(const Run& run) {
  const Strings shared = shared_settings(run.plan.cases);
  Document document;
  for (const BatchSearch& search : searches_in(run)) {
    const Case& spec = search.trials().front()->spec;
    const std::string unit(definition_of(spec.task).throughput_unit(spec));
    Strings subject{describe_model(spec), describe_sample(spec)};
    std::erase(subject, "");
    document.emplace_back(Heading{fmt::format("Largest batch{}{}{}", subject.empty() ? "" : " of ",
                                              join(subject, ", "), own_settings(spec, shared))});
    document.emplace_back(bounds_table(search, spec, unit));
    if (const Strings names = unchecked_in(search); !names.empty()) {
      document.emplace_back(Paragraph{
          fmt::format("Agreement is unchecked at the largest batch of {}.", enumerate(names)),
          Tone::warning});
    }
    document.emplace_back(Paragraph{
        fmt::format("The trials, in {}. They are brief, and only those of one batch are paired.",
                    unit),
        Tone::quiet});
    document.emplace_back(trial_table(search));
  }
  return document;
}

Json capacity_json(const Run& run) {
  const auto batch_of = [](const CaseResult* trial) {
    return trial == nullptr ? Json() : Json(trial->spec.batch);
  };
  Json json = Json::array();
  for (const BatchSearch& search : searches_in(run)) {
    for (const auto& [name, bounds] : search.bounds()) {
      Json& entry = json.emplace_back(search.trials().front()->spec);
      entry.erase("batch");
      entry.update(
          {{"name", name},
           {"largest_batch", batch_of(bounds.largest)},
           {"best_batch", batch_of(bounds.best)},
           {"best_throughput",
            bounds.best == nullptr ? Figure() : bounds.best->result_of(name).throughput.value},
           {"limit", limit_of(name, bounds)}});
    }
  }
  return json;
}

}  // namespace mlrace
