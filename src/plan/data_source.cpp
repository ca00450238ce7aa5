#include "plan/data_source.hpp"

#include <algorithm>
#include <limits>

#include "tasks/run_options.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

// "owner/name", perhaps with ":part" after it. A name with an extension is a misspelt path.
bool could_be_hub_dataset(const std::string& name) {
  const std::string id = lowercase(name.substr(0, name.find(':')));
  const Strings parts = split(id, '/');
  const Strings extensions{".csv", ".tsv", ".txt", ".jsonl", ".json", ".parquet", ".npz", ".xlsx"};
  return parts.size() == 2 && join(parts, "/") == id && !id.starts_with('.') &&
         id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-/") == std::string::npos &&
         !contains(extensions, Path(id).extension().string());
}

DataSource locate_data(const std::string& name) {
  std::error_code ignored;
  const Path path = user_path(name);
  if (!trim(name).empty() && std::filesystem::exists(path, ignored)) return {name, path};
  if (could_be_hub_dataset(name) && !std::filesystem::exists(path.parent_path(), ignored))
    return {name, name, /*is_on_hub=*/true};
  throw InputError("there is no file or folder {}; check the path of --data", name);
}

void check_plan_takes_data(const Plan& plan) {
  if (std::ranges::all_of(plan.cases, [](const Case& spec) { return spec.load.is_set(); })) return;
  if (plan.models.empty()) throw InputError("--data needs a MODEL");
  if (plan.seeks_largest_batch) throw InputError("--batch max needs made-up inputs; drop --data");
  const auto takes_data = [](const TaskDefinition& task) { return task.takes(option::kData); };
  for (const Case& spec : plan.cases) {
    if (takes_data(definition_of(spec.task))) continue;
    throw InputError("--data is for --task {}, not {}; drop --task, or give texts with --inputs",
                     tasks_for_which(takes_data), spec.task.name());
  }
}

}  // namespace

std::optional<DataSource> plan_data(const Options& options, const Plan& plan) {
  const auto name = options.text(option::kData);
  if (options.has(option::kMaxDrop) && options.has(option::kMaxError))
    throw InputError("--max-drop takes the place of --max-error; keep one");
  if (!name) {
    for (const OptionSpec& flag : {option::kTextColumn, option::kLabelColumn, option::kLimit,
                                   option::kMetric, option::kPrompt}) {
      if (options.has(flag)) throw InputError("--{} needs --data", flag.name);
    }
    return std::nullopt;
  }
  check_plan_takes_data(plan);
  DataSource data = options.reading(option::kData, [&] { return locate_data(*name); });
  data.input_columns = split(join(options.all(option::kTextColumn), ","), ',');
  if (data.input_columns.size() > 2 ||
      (data.input_columns.empty() && options.has(option::kTextColumn))) {
    throw InputError("--text-column takes one column, or two for pairs");
  }
  data.label_column = options.text(option::kLabelColumn);
  if (const auto limit = options.integer(option::kLimit, 1, std::numeric_limits<int>::max()))
    data.limit = static_cast<std::size_t>(*limit);
  data.prompt = options.text(option::kPrompt);
  if (const auto metric = options.text(option::kMetric)) {
    std::error_code ignored;
    if (!is_regular_file(user_path(*metric), ignored))
      throw InputError("there is no file {}; check the path of --metric", *metric);
    data.metric = user_path(*metric);
  }
  return data;
}

}  // namespace mlrace
