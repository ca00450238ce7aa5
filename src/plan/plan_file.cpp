#include "plan/plan_file.hpp"

#include <algorithm>

#include "plan/cases.hpp"
#include "plan/plan_trust.hpp"
#include "plan/toml_table.hpp"
#include "support/names.hpp"
#include "tasks/run_options.hpp"

namespace mlrace {
namespace {

using Keys = std::vector<OptionSpec>;

Keys keys_of_a_run() {
  Keys keys{option::kModels, option::kFormat, option::kOutput, option::kVerbose};
  for (const OptionSpec& key : run_options()) {
    if (key.group != option::kPlan.group) keys.push_back(key);
  }
  return keys;
}

Keys keys_of_a_workload() {
  using namespace option;
  Keys keys{kModels, kTask, kBatch, kSeq};
  for (const OptionSpec& parameter : task_options()) keys.push_back(parameter);
  keys.insert(keys.end(), {kApi, kPrecision, kDevice, kThreads, kReplicas});
  return keys;
}

Keys keys_of_a_model() {
  return {option::kWeights, option::kLayers, option::kImageSize, option::kOverride};
}

Strings key_names(const Keys& keys, Strings others = {}) {
  for (const OptionSpec& key : keys) others.emplace_back(key.name);
  return others;
}

Scale scale_in(const Options& options) {
  return options.choice<Scale>(option::kScale).value_or(Scale::full);
}

class Reader {
 public:
  Reader(const Path& path, const Options& flags)
      : document_(TomlTable::parse(path)), root_(document_), flags_(flags), file_{.path = path} {
    Options own;
    take(root_, option::kScale, own);
    file_.scale = scale_in(own.with(flags));
  }

  PlanFile read() {
    file_.options =
        section(root_, keys_of_a_run(), {"title", "scale", "workload", "model", "question"});
    for (const TomlTable& table : root_.tables("workload")) read_workload(table);
    for (const auto& [name, table] : root_.named_tables("model")) read_model(name, table);
    file_.study.title = root_.text("title").value_or("");
    for (const TomlTable& table : root_.tables("question")) read_question(table);
    if (file_.scale == Scale::small && !has_small_) {
      throw InputError("{} has no small scale; add a [small] table, or drop --scale",
                       file_.path.string());
    }
    return file_;
  }

 private:
  // The table's options, with those of its `small` table on top at that scale.
  Options section(const TomlTable& table, const Keys& keys, Strings other_keys) {
    other_keys = key_names(keys, std::move(other_keys));
    other_keys.emplace_back("small");
    table.allow_only(other_keys);
    Options options = options_in(table, keys);
    const auto small = table.table("small");
    if (!small) return options;
    has_small_ = true;
    small->allow_only(key_names(keys));
    return file_.scale == Scale::small ? options.with(options_in(*small, keys)) : options;
  }

  [[nodiscard]] Options options_in(const TomlTable& table, const Keys& keys) const {
    Options options;
    for (const OptionSpec& key : keys) take(table, key, options);
    return options;
  }

  void take(const TomlTable& table, const OptionSpec& key, Options& options) const {
    if (!table.has(key.name)) return;
    options.set_origin(key, table.place(key.name));
    if (key == option::kModels) {
      options.models = table.texts(key.name);
    } else if (key.is_switch()) {
      if (table.is_true(key.name)) options.set(key, {"true"});
    } else {
      Strings values = table.texts(key.name);
      for (std::string& value : values) value = anchored(key, value);
      options.set(key, std::move(values));
    }
  }

  // A stack's name may have a dot too, as llama.cpp has.
  [[nodiscard]] bool names_a_file(const std::string& stack) const {
    std::error_code ignored;
    const Path path = file_.path.parent_path() / stack.substr(stack.find('=') + 1);
    return stack.substr(0, stack.rfind('@')).ends_with(".py") || stack.ends_with(".py") ||
           (path.extension() != ".cpp" && path.has_extension() && is_regular_file(path, ignored));
  }

  // A plan's paths start from its own folder, so that it runs the same from anywhere.
  [[nodiscard]] std::string anchored(const OptionSpec& key, const std::string& text) const {
    std::size_t start = 0;
    if (key == option::kStack && names_a_file(text)) {
      start = text.find('=') + 1;
    } else if (key == option::kPython && text.find('/') != std::string::npos) {
      start = text.rfind(':', text.find('/')) + 1;
    } else if (key == option::kData) {
      // Otherwise it may be a data set on the Hub.
      if (std::error_code ignored; !exists(file_.path.parent_path() / text, ignored)) return text;
    } else if (key != option::kInputs && key != option::kMetric &&
               (key != option::kOutput || text == "-")) {
      return text;
    }
    const std::string path = text.substr(start);
    if (path.starts_with('~')) return text;
    return text.substr(0, start) + (file_.path.parent_path() / path).string();
  }

  void read_workload(const TomlTable& table) {
    const auto name = table.text("name");
    if (name && std::ranges::count(file_.workloads, name, &PlanPart::name) > 0) {
      throw InputError("{}: two workloads are named '{}'; rename one", table.place("name"), *name);
    }
    const Keys keys = keys_of_a_workload();
    Options options = section(table, keys, {"name", "published", "gpu"});
    if (const auto gpu = table.table("gpu")) {
      gpu->allow_only(key_names(keys));
      if (plan_device(file_.options.with(options).with(flags_)).is_gpu())
        options = options.with(options_in(*gpu, keys));
    }
    file_.workloads.push_back({name, std::move(options)});
    if (!table.has("published")) return;
    if (!name) throw InputError("{}: published figures need a name", table.place("published"));
    file_.study.published_ms[*name] = table.figures("published");
  }

  void read_model(const std::string& name, const TomlTable& table) {
    Strings listed = file_.options.models;
    for (const PlanPart& workload : file_.workloads) {
      listed.insert(listed.end(), workload.options.models.begin(), workload.options.models.end());
    }
    if (!listed.empty() && !contains(listed, name)) {
      throw InputError("{}: '{}' is not among the models; {}", table.place(), name,
                       suggest(name, listed));
    }
    file_.models[name] = section(table, keys_of_a_model(), {});
  }

  void read_question(const TomlTable& table) {
    table.allow_only({"kind", "title", "of", "over", "published", "figures"});
    const std::string kind_name = table.text("kind").value_or("");
    const auto kind = enum_named<QuestionKind>(kind_name);
    if (!kind) {
      throw InputError("{}: kind cannot be '{}'; {}", table.place("kind"), kind_name,
                       suggest(kind_name, all_names<QuestionKind>()));
    }
    const Question& question = file_.study.questions.emplace_back(Question{
        *kind, table.text("title").value_or(kind_name), table.texts("of"), table.texts("over"),
        table.text("published").value_or(""), table.figures("figures")});
    const bool compares = kind == QuestionKind::gain || kind == QuestionKind::distilled;
    if (question.of.empty() == compares || question.over.empty() == compares) {
      throw InputError("{}: a {} question takes {}", table.place(), kind_name,
                       compares ? "both 'of' and 'over'" : "neither 'of' nor 'over'");
    }
    if (kind == QuestionKind::distilled && question.of.size() != question.over.size()) {
      throw InputError("{}: give one teacher in 'over' for each student in 'of'", table.place());
    }
  }

  toml::table document_;
  TomlTable root_;
  const Options& flags_;
  PlanFile file_;
  bool has_small_ = false;
};

}  // namespace

PlanFile read_plan_file(const Options& flags, const Catalogue& catalogue) {
  Strings suites;
  for (const auto& suite : catalogue.suites) suites.push_back(suite.first);
  const auto suite = flags.choice(option::kSuite, suites);
  const auto plan = flags.text(option::kPlan);
  if (suite && plan) throw InputError("a suite is a plan; give --suite or --plan, not both");
  if (suite) return Reader(catalogue.suites.at(*suite), flags).read();
  if (plan) {
    PlanFile file = Reader(user_path(*plan), flags).read();
    check_plan_file_rights(file, flags);
    return file;
  }
  if (scale_in(flags) == Scale::small) {
    throw InputError("--scale small needs a --suite or a --plan; for one model, use --layers");
  }
  return {};
}

}  // namespace mlrace
