#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "domain/case.hpp"
#include "domain/model.hpp"
#include "domain/serving.hpp"
#include "domain/study.hpp"
#include "support/fields.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace mlrace {

/// A named stack with its own versions and options.
struct Contender {
  std::string name;
  std::string stack;
  std::optional<std::string> script;  ///< The user's own file or program.
  std::optional<std::string> python;  ///< The user's interpreter, in place of a managed one.
  Strings pins;
  StringMap options;
  /// In place of the case's.
  std::optional<Precision> precision;
  std::optional<int> threads;  ///< Likewise. Only `tune` sets it.
  /// The user's own export of the model, in place of mlrace's. Its precision is `unknown`.
  std::optional<std::string> graph;
  bool is_offered = false;            ///< Whether --precision any entered it below fp32.
  std::optional<std::string> url;     ///< Of the user's own server, such as http://host/v1.
  bool has_recipe = false;            ///< In the task of every case.
  std::optional<std::string> bundle;  ///< The folder of one that is to be served.

  /// Its name, less any "@PRECISION".
  [[nodiscard]] std::string base_name() const { return name.substr(0, name.rfind('@')); }

  MLRACE_FIELDS(name, stack, script, python, pins, options, precision, threads, graph, is_offered,
                url, has_recipe, bundle)
};

/// How contenders are timed: in interleaved rounds, or one after another.
enum class Protocol { race, classic };
constexpr auto names_of(Protocol /*tag*/) {
  using enum Protocol;
  return std::to_array<EnumName<Protocol>>({{race, "race"}, {classic, "classic"}});
}

/// What makes a run, or a comparison of two, a regression. The limits are fractions.
struct Gate {
  std::optional<std::string> baseline;  ///< The contender that the others are held against.
  std::optional<double> slower;
  std::optional<double> larger;
  std::optional<double> drift;  ///< Between two runs, as a standard deviation, if not the usual.

  [[nodiscard]] bool has_limit() const { return slower || larger; }

  static void fields(auto& self, auto&& field) {
    MLRACE_SOME_FIELDS(baseline)
    field("fail_if_slower", self.slower);
    field("fail_if_larger", self.larger);
  }
};

/// How a case is timed and judged.
struct Rules {
  Protocol protocol = Protocol::race;
  double tie = 0.03;
  std::optional<Seconds> budget;  ///< Empty: chosen from the contenders' step times.
  int warmup = 1;                 ///< The least number of warm-up calls, the first one included.
  int repeats = 30;               ///< Timed calls under the classic protocol.
  int max_rounds = 1000;
  int max_launches = 8;
  std::optional<double> max_error;  ///< The user's limit for precisions below fp32.
  /// Until then nobody leaves the race, so that even a wide gap is measured well.
  int min_rounds = 0;
  int sure_rounds = 0;  ///< So many are run beyond the budget, if need be. Only a search sets it.
  Gate gate;
  std::optional<int> overlap;  ///< The most workers that start at once. Empty: one for each core.
  std::optional<double> max_drop;  ///< In quality. It takes the place of the limits below fp32.
  Slo slo;
  bool chat_endpoint = false;  ///< Whether servers are asked for chat completions from the start.
  Seconds window{3};           ///< How long a server is under load in its turn.

  static void fields(auto& self, auto&& field) {
    MLRACE_SOME_FIELDS(protocol, tie)
    field("budget_s", self.budget);
    MLRACE_SOME_FIELDS(warmup, repeats, max_rounds, min_rounds, max_launches, max_error, overlap,
                       max_drop, slo)
    field("window_s", self.window);
    MLRACE_SOME_FIELDS(chat_endpoint)
    Gate::fields(self.gate, field);
  }
};

/// The user's examples, as --data and its flags name them.
struct DataSource {
  std::string name;      ///< As the user typed it.
  std::string location;  ///< An absolute path, or a Hub id.
  bool is_on_hub = false;
  Strings input_columns;
  std::optional<std::string> label_column;
  std::optional<std::size_t> limit;
  std::optional<std::string> revision;  ///< Once provisioned, a Hub commit or the files' digest.
  std::optional<std::string> metric;    ///< The absolute path of the user's own.
  std::optional<std::string> prompt;    ///< The name of one of the model's.

  MLRACE_FIELDS(name, location, is_on_hub, input_columns, label_column, limit, revision, metric,
                prompt)
};

/// Where the texts of --inputs came from. The store keeps this in their place.
struct TextFile {
  std::string path;
  std::string digest;

  MLRACE_FIELDS(path, digest)
};

/// Everything that a run will do, validated, and independent of the working directory.
struct Plan {
  std::vector<Model> models;
  std::vector<Contender> contenders;
  std::vector<Case> cases;
  Rules rules;
  Strings texts;                        ///< The user's sample texts; empty for seeded tokens.
  std::optional<std::string> examples;  ///< The absolute path of the user's tensors for a graph.
  std::uint64_t seed = 0;
  Seconds timeout = std::chrono::minutes(10);
  std::optional<Bytes> memory_limit;
  bool trust_remote_code = false;
  bool default_stacks = false;  ///< mlrace chose the contenders, so one that is absent is no fault.
  bool default_batch = false;   ///< Nobody named a batch, so a graph may run at its own.
  Study study;
  bool seeks_largest_batch = false;  ///< Cases are then added as the search goes on.
  std::optional<DataSource> data;
  bool chat = false;  ///< Whether a prompt is a message in the model's chat template.

  std::optional<TextFile> text_file;
  std::optional<double> price;  ///< Of the machine, for an hour.
  StringMap tags;

  [[nodiscard]] bool uses_gpu() const;
  /// Whether any contender is the user's own file or program.
  [[nodiscard]] bool has_users_code() const;
  /// Whether the contender is there only since mlrace chose it.
  [[nodiscard]] bool is_unasked(const std::string& contender) const;
  /// Whether an option needs a language model to read text.
  [[nodiscard]] bool asks_for_text() const { return chat || data || rules.max_drop; }
  /// The case as each contender runs it.
  [[nodiscard]] std::vector<Case> as_run(const Case& spec) const;
  /// How many contenders may lose quality in this case.
  [[nodiscard]] std::size_t lossy_contenders(const Case& spec) const;
  [[nodiscard]] Strings contender_names() const;
  [[nodiscard]] std::vector<Case> cases_of(const std::optional<std::string>& model) const;

  static void fields(auto& self, auto&& field) {
    MLRACE_SOME_FIELDS(models, contenders, cases, rules, texts, text_file, examples, seed)
    field("timeout_s", self.timeout);
    field("memory_limit_bytes", self.memory_limit);
    MLRACE_SOME_FIELDS(trust_remote_code, default_stacks, default_batch, study, seeks_largest_batch,
                       chat, data, price, tags)
  }
};

/// The case as this contender runs it.
Case as_run_by(const Contender& contender, Case spec);

}  // namespace mlrace
