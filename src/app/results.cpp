#include "app/results.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/counterparts.hpp"
#include "analysis/history.hpp"
#include "domain/run_json.hpp"
#include "exchange/result_file.hpp"
#include "store/store.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

// A run's id holds no dot and no slash, so no file can be taken for a run.
bool looks_like_a_file(const std::string& name) {
  return name.find_first_of("./") != std::string::npos;
}

// An id that is safe to type and to list, made from whatever an imported file was called.
std::string plain_id(const std::string& wanted) {
  constexpr std::size_t kLongest = 40;
  std::string id = lowercase(wanted.substr(0, kLongest));
  for (char& letter : id) {
    if ((letter < 'a' || letter > 'z') && (letter < '0' || letter > '9') && letter != '_')
      letter = '-';
  }
  id = join(split(id, '-'), "-");
  return id.empty() || id == "last" ? "imported" : id;
}

Json content_of(Run run) {
  run.samples.clear();
  Json json = run_to_json(run);
  json.erase("imported");
  return json;
}

}  // namespace

Run find_run(const std::string& name, Detail detail, const Context& context) {
  if (looks_like_a_file(name)) {
    Run run = read_result_file(user_path(name), {}, context.progress);
    if (detail == Detail::results) run.samples.clear();
    return run;
  }
  const Store store(context.paths.store, Store::Access::read);
  Run run = store.load(name);
  if (run.damaged_cases > 0) {
    context.progress.note(fmt::format(
        "Run {} is shown without {}; {}", run.id, count_of(run.damaged_cases, "damaged case"),
        run.imported ? "import it again"
                     : fmt::format("mlrace resume {} measures what is missing", run.id)));
  }
  if (detail == Detail::samples) store.load_samples(run);
  return run;
}

bool RunFilter::admits(const Run& run) const {
  const auto has_model = [&](const std::string& name) {
    return std::ranges::any_of(run.plan.cases, [&](const Case& spec) {
      return spec.model && is_same_model(*spec.model, name);
    });
  };
  const auto has_tag = [&](const auto& tag) {
    const auto own = run.plan.tags.find(tag.first);
    if (own == run.plan.tags.end()) return false;
    return tag.first.starts_with("commit") ? own->second.starts_with(tag.second)
                                           : own->second == tag.second;
  };
  return (models.empty() || std::ranges::any_of(models, has_model)) &&
         std::ranges::all_of(tags, has_tag);
}

std::vector<Run> stored_runs(const RunFilter& filter, const Context& context) {
  const Store store(context.paths.store, Store::Access::read);
  std::vector<Run> runs;
  for (const RunSummary& listed : store.list()) try {
      if (Run run = store.load(listed.id); filter.admits(run)) runs.push_back(std::move(run));
    } catch (const Error& error) {
      context.progress.note(fmt::format("Run {} is left out: {}", listed.id, error.what()));
    }
  std::ranges::reverse(runs);
  sort_by_time(runs);
  return runs;
}

Run import_run(Run run, const Context& context) {
  Store store(context.paths.store);
  const std::string wanted = run.id = plain_id(run.id);
  for (int copy = 2; !store.add_whole_run(run); ++copy) {
    if (Run stored = store.load(run.id); content_of(stored) == content_of(run)) {
      context.progress.note(fmt::format("The store has it already, as run {}", run.id));
      return stored;
    }
    run.id = fmt::format("{}-{}", wanted, copy);
  }
  context.progress.note(
      fmt::format("Imported {} as run {}", count_of(run.cases.size(), "case"), run.id));
  return store.load(run.id);
}

}  // namespace mlrace
