#include "plan/load_catalogue.hpp"

#include "plan/toml_table.hpp"
#include "support/error.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

std::string required(const TomlTable& table, std::string_view key) {
  if (const auto text = table.text(key)) return *text;
  throw InputError("{}: {} is missing", table.place(), key);
}

void require_among(const TomlTable& table, std::string_view key, const std::string& name,
                   const Strings& choices) {
  if (contains(choices, name)) return;
  throw InputError("{}: {} cannot be '{}'; {}", table.place(key), key, name,
                   suggest(name, choices));
}

// The values that the key lists, each one of `choices`; or `otherwise`, if it is left out.
template <typename Value>
std::vector<Value> chosen(const TomlTable& table, std::string_view key,
                          const std::vector<Value>& choices, std::vector<Value> otherwise = {}) {
  if (!table.has(key)) return otherwise;
  const Strings names = names_of_all(choices);
  std::vector<Value> values;
  for (const std::string& name : table.texts(key)) {
    require_among(table, key, name, names);
    values.push_back(
        choices.at(static_cast<std::size_t>(std::ranges::find(names, name) - names.begin())));
  }
  return values;
}

std::optional<Precision> precision_in(const TomlTable& table) {
  const auto precisions = chosen(table, "precision", selectable_precisions());
  return precisions.empty() ? std::nullopt : std::optional(precisions.front());
}

// The tasks that the key lists, and all that are built on them.
std::vector<Task> tasks_in(const TomlTable& table, std::string_view key,
                           std::vector<Task> otherwise = {}) {
  const std::vector<Task> listed = chosen(table, key, all_tasks(), std::move(otherwise));
  std::vector<Task> tasks = all_tasks();
  std::erase_if(tasks, [&](const Task& task) {
    return !contains(listed, task) && !contains(listed, base_of(task));
  });
  return tasks;
}

StringMap texts_by_key(const std::optional<TomlTable>& table) {
  StringMap texts;
  if (!table) return texts;
  for (const std::string& key : table->keys()) texts[key] = required(*table, key);
  return texts;
}

std::map<std::string, Strings> lists_by_key(const std::optional<TomlTable>& table) {
  std::map<std::string, Strings> lists;
  if (!table) return lists;
  for (const std::string& key : table->keys()) lists[key] = table->texts(key, EmptyList::allowed);
  return lists;
}

template <typename Value>
Strings keys_of(const std::map<std::string, Value>& values) {
  Strings keys;
  for (const auto& [key, value] : values) keys.push_back(key);
  return keys;
}

Environment read_environment(const std::string& name, const TomlTable& table) {
  table.allow_only({"packages", "companions", "excludes", "python", "modules", "size", "replaces",
                    "model_types", "unpatched", "cuda", "build_hook", "on_gpu", "cmake"});
  Environment environment{.name = name,
                          .packages = table.texts("packages"),
                          .companions = table.texts("companions"),
                          .excludes = table.texts("excludes"),
                          .python = table.text("python").value_or(""),
                          .modules = table.texts("modules"),
                          .size = required(table, "size"),
                          .replaces = table.text("replaces").value_or(""),
                          .model_types = table.texts("model_types"),
                          .unpatched = table.text("unpatched").value_or(""),
                          .build_hook = table.text("build_hook").value_or(""),
                          .on_gpu = table.text("on_gpu").value_or(""),
                          .cmake = table.texts("cmake")};
  for (const auto& [version, packages] : lists_by_key(table.table("cuda"))) {
    const auto major = parse_integer(version);
    if (!major) throw InputError("{}: '{}' is no version of CUDA", table.place("cuda"), version);
    environment.cuda[static_cast<int>(*major)] = packages;
  }
  return environment;
}

Variation read_variation(const TomlTable& table, const Stack& stack, Strings keys = {}) {
  for (const auto& [key, values] : stack.options) keys.push_back(key);
  keys.emplace_back("precision");
  table.allow_only(keys);

  Variation variation{precision_in(table)};
  for (const auto& [key, values] : stack.options) {
    if (!table.has(key)) continue;
    variation.options[key] = required(table, key);
    require_among(table, key, variation.options[key], values);
  }
  return variation;
}

Technique read_technique(const TomlTable& table, const Stack& stack) {
  Technique technique{read_variation(table, stack, {"without", "when", "cost"}),
                      table.texts("without"), table.texts("when")};
  for (const std::string& key : technique.without)
    require_among(table, "without", key, keys_of(stack.options));
  Strings facts = names_of_all(all_tasks());
  facts.insert(facts.end(),
               {"cpu", "cuda", fact::kTraining, fact::kInference, fact::kPadding, fact::kNoText});
  for (const std::string& word : technique.when) require_among(table, "when", word, facts);
  if (const auto cost = table.text("cost")) {
    const std::int64_t value = parse_integer(*cost).value_or(0);
    if (value < 1) throw InputError("{}: cost must be a whole number from 1", table.place("cost"));
    technique.cost = static_cast<double>(value);
  }
  return technique;
}

Recipes read_recipes(const TomlTable& table, const Stack& stack) {
  table.allow_only({"tasks", "techniques", "default"});
  Recipes recipes{.tasks = chosen(table, "tasks", stack.tasks),
                  .is_default = table.is_true("default")};
  for (const TomlTable& one : table.tables("techniques"))
    recipes.techniques.push_back(read_technique(one, stack));
  return recipes;
}

std::map<Cause, StringMap> read_remedies(const TomlTable& table, const Stack& stack) {
  table.allow_only(all_names<Cause>());
  std::map<Cause, StringMap> remedies;
  for (const auto& [cause, name] : names_of(Cause())) {
    if (const auto options = table.table(name))
      remedies[cause] = read_variation(*options, stack).options;
  }
  return remedies;
}

// Reads the tables in the order in which they refer to each other.
class CatalogueReader {
 public:
  explicit CatalogueReader(const TomlTable& root) : root_(root) {}

  Catalogue read() && {
    root_.allow_only({"environment", "step", "model_types", "preset_origins", "stack"});
    read_environments();
    model_types_ = lists_by_key(root_.table("model_types"));
    read_steps();
    for (const TomlTable& table : root_.tables("stack"))
      catalogue_.stacks.push_back(read_stack(table));
    catalogue_.preset_origins = texts_by_key(root_.table("preset_origins"));
    return std::move(catalogue_);
  }

 private:
  void read_environments() {
    const auto tables = root_.named_tables("environment");
    for (const auto& [name, table] : tables)
      catalogue_.environments[name] = read_environment(name, table);
    for (const auto& [name, table] : tables) {
      for (const char* key : {"replaces", "on_gpu"}) {
        if (const auto other = table.text(key))
          require_among(table, key, *other, keys_of(catalogue_.environments));
      }
    }
  }

  [[nodiscard]] PythonNeeds needs_in(const TomlTable& table) const {
    const std::string environment = required(table, "environment");
    require_among(table, "environment", environment, keys_of(catalogue_.environments));
    return catalogue_.needs_of(environment);
  }

  void read_steps() {
    Strings dependencies = all_names<ExportInput>();
    for (const TomlTable& stack : root_.tables("stack")) {
      for (const std::string& key : keys_of(lists_by_key(stack.table("options")))) {
        if (!contains(dependencies, key)) dependencies.push_back(key);
      }
    }
    for (const auto& [name, table] : root_.named_tables("step"))
      steps_[name] = read_step(table, dependencies);
  }

  [[nodiscard]] ExportStep read_step(const TomlTable& table, const Strings& dependencies) const {
    table.allow_only(
        {"op", "format", "file", "environment", "modules", "depends_on", "when", "precision"});
    ExportStep step{required(table, "op"), required(table, "format"), required(table, "file"),
                    needs_in(table)};
    for (const std::string& module : table.texts("modules")) step.needs.modules.push_back(module);
    for (const std::string& name : table.texts("depends_on")) {
      require_among(table, "depends_on", name, dependencies);
      if (const auto input = enum_named<ExportInput>(name)) {
        step.depends_on.push_back(*input);
      } else {
        step.depends_on_options.push_back(name);
      }
    }
    if (const auto when = table.table("when")) {
      when->allow_only({"precision", "task"});
      step.only_in = chosen(*when, "precision", selectable_precisions());
      step.only_for = tasks_in(*when, "task");
    }
    step.writes = precision_in(table);
    return step;
  }

  [[nodiscard]] Stack read_stack(const TomlTable& table) const {
    table.allow_only({"name",         "aliases",        "description",
                      "default_for",  "default_on_gpu", "environment",
                      "modules",      "adapter",        "mode",
                      "tasks",        "precisions",     "apis",
                      "devices",      "model_types",    "generates_with",
                      "options",      "approximations", "unoptimized",
                      "autotunes",    "calibrates",     "mixes_rows",
                      "compiles",     "needs_buckets",  "for_mixed_shapes",
                      "decodes",      "has_heads_of",   "precision_aliases",
                      "has_profiler", "remedies",       "native",
                      "server",       "any_shape",      "recipes",
                      "instructions"});
    const std::vector<DeviceType> devices{DeviceType::cpu, DeviceType::cuda};
    Stack stack{.name = required(table, "name"),
                .description = required(table, "description"),
                .aliases = table.texts("aliases"),
                .adapter = table.text("adapter").value_or(""),
                .mode = table.text("mode").value_or(""),
                .tasks = tasks_in(table, "tasks", {Task()}),
                .precisions = chosen(table, "precisions", selectable_precisions(), {Precision()}),
                .precision_aliases = texts_by_key(table.table("precision_aliases")),
                .apis = chosen<Api>(table, "apis", {Api::low, Api::high}, {Api::low}),
                .coverage = {.generates_with =
                                 chosen<Family>(table, "generates_with",
                                                {Family::decoder, Family::seq2seq, Family::speech}),
                             .decodes = table.is_true("decodes"),
                             .has_heads_of = table.texts("has_heads_of")},
                .options = lists_by_key(table.table("options")),
                .default_for = tasks_in(table, "default_for"),
                .default_on_gpu = tasks_in(table, "default_on_gpu"),
                .devices = chosen(table, "devices", devices, devices),
                .approximations = texts_by_key(table.table("approximations")),
                .unoptimized = texts_by_key(table.table("unoptimized")),
                .compilation = {.compiles = table.is_true("compiles"),
                                .needs_buckets = table.is_true("needs_buckets"),
                                .autotunes = texts_by_key(table.table("autotunes"))},
                .quantization = {lists_by_key(table.table("calibrates")), table.texts("mixes_rows"),
                                 lists_by_key(table.table("instructions"))},
                .has_profiler = table.is_true("has_profiler")};
    if (const auto remedies = table.table("remedies"))
      stack.remedies = read_remedies(*remedies, stack);
    for (const auto& [alias, name] : stack.precision_aliases)
      require_among(table, "precision_aliases", name, names_of_all(stack.precisions));
    if (const auto list = table.text("model_types")) {
      require_among(table, "model_types", *list, keys_of(model_types_));
      stack.coverage.model_types = model_types_.at(*list);
    }
    if (const auto options = table.table("for_mixed_shapes"))
      stack.compilation.for_mixed_shapes = read_variation(*options, stack).options;
    if (const auto options = table.table("any_shape"))
      stack.compilation.any_shape = read_variation(*options, stack).options;
    if (const auto recipes = table.table("recipes")) stack.recipes = read_recipes(*recipes, stack);
    if (table.has("environment")) {
      stack.needs = needs_in(table);
      if (table.has("modules")) stack.needs->modules = table.texts("modules");
    }
    if (const auto native = table.table("native")) stack.native = read_native(*native, stack);
    if (const auto server = table.table("server")) stack.server = read_server(*server);
    return stack;
  }

  [[nodiscard]] Server read_server(const TomlTable& table) const {
    table.allow_only({"program", "environment", "conda", "arguments", "for_embeddings", "variables",
                      "files", "ready", "prepare", "model", "forcing", "greedy", "has_no_chat",
                      "dtypes", "scores"});
    Server server{.program = table.text("program").value_or(""),
                  .environment = table.has("environment") ? needs_in(table).environment : "",
                  .conda = table.text("conda").value_or(""),
                  .arguments = table.texts("arguments"),
                  .scores = table.is_true("scores"),
                  .variables = texts_by_key(table.table("variables")),
                  .files = texts_by_key(table.table("files")),
                  .ready = table.has("program") ? required(table, "ready") : "",
                  .prepare = table.texts("prepare"),
                  .model = table.text("model").value_or(""),
                  .forcing = table.text("forcing").value_or("{}"),
                  .greedy = table.text("greedy").value_or("{}"),
                  .chats = !table.is_true("has_no_chat"),
                  .dtypes = texts_by_key(table.table("dtypes"))};
    if (table.has("for_embeddings"))
      server.for_embeddings = table.texts("for_embeddings", EmptyList::allowed);
    return server;
  }

  [[nodiscard]] NativeWorker read_native(const TomlTable& table, const Stack& stack) const {
    table.allow_only({"executable", "source", "includes", "links", "library", "reads", "steps",
                      "ships", "starts", "data_starts", "fallbacks", "tweaks", "decoder_tweaks",
                      "extension", "gpu_folders", "shows_modules", "ships_without"});
    NativeWorker native{.executable = table.text("executable").value_or(""),
                        .source = table.text("source").value_or(""),
                        .includes = table.texts("includes"),
                        .links = table.texts("links"),
                        .library = required(table, "library"),
                        .gpu_folders = table.texts("gpu_folders"),
                        .reads = table.texts("reads"),
                        .extension = table.text("extension").value_or(""),
                        .shows_modules = table.is_true("shows_modules"),
                        .ships = table.texts("ships"),
                        .ships_without = table.text("ships_without")};
    Strings formats;
    for (const auto& [name, step] : steps_) formats.push_back(step.format);
    for (const std::string& format : native.reads) require_among(table, "reads", format, formats);
    for (const std::string& name : table.texts("steps")) {
      require_among(table, "steps", name, keys_of(steps_));
      native.steps.push_back(steps_.at(name));
    }
    const auto variations = [&](std::string_view key) {
      std::vector<Variation> listed;
      for (const TomlTable& one : table.tables(key)) listed.push_back(read_variation(one, stack));
      return listed;
    };
    native.starts = variations("starts");
    native.data_starts = variations("data_starts");
    native.fallbacks = variations("fallbacks");
    native.tweaks = variations("tweaks");
    native.decoder_tweaks = variations("decoder_tweaks");
    return native;
  }

  const TomlTable& root_;
  Catalogue catalogue_;
  std::map<std::string, Strings> model_types_;
  std::map<std::string, ExportStep> steps_;
};

}  // namespace

Catalogue load_catalogue(const Path& data) try {
  const toml::table document = TomlTable::parse(data / "catalogue.toml");
  const TomlTable root(document);
  Catalogue catalogue = CatalogueReader(root).read();
  for (const auto& preset : std::filesystem::directory_iterator(data / "presets")) {
    catalogue.presets.push_back(preset.path().stem());
  }
  std::ranges::sort(catalogue.presets);
  for (const auto& suite : std::filesystem::directory_iterator(data / "suites")) {
    catalogue.suites[suite.path().stem()] = suite.path();
  }
  return catalogue;
} catch (const std::exception& error) {
  throw Error("cannot load the catalogue: {}; mend it, or reinstall mlrace", error.what());
}

}  // namespace mlrace
