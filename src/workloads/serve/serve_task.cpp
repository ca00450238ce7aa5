#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "domain/pipeline.hpp"
#include "formats/manifest.hpp"
#include "support/record.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

constexpr double kLeastRate = 0.001;

double rate_in(const std::string& text) {
  double rate = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rate);
  if (error == std::errc() && *end == '\0' && rate >= kLeastRate && rate <= kMostRate) return rate;
  throw InputError("--rate cannot be '{}'; give requests a second from {:g} to {:g}, or max", text,
                   kLeastRate, kMostRate);
}

std::optional<std::string> endpoint_in(const Options& options) {
  return options.choice(option::kEndpoint,
                        {"completions", "chat", "embeddings", "rerank", "predict"});
}

// Unless the user has said it, the first bundle tells what to ask for.
void fit_to_bundles(Plan& plan, bool has_endpoint) try {
  for (const Contender& contender : plan.contenders) {
    if (!contender.bundle) continue;
    const Path folder = *contender.bundle;
    const StringMap processors = open_bundle(folder).processors;
    const auto file = processors.find(Pipeline::kName);
    const Pipeline rules = file == processors.end() ? Pipeline{.reads = Medium::arrays}
                                                    : read_record<Pipeline>(folder / file->second);
    if (!rules.reads_text() || !can_be_raced_as_server(rules.answer))
      throw Error("{} neither embeds, reranks nor classifies texts", folder.string());
    if (std::exchange(has_endpoint, true)) continue;
    for (Case& spec : plan.cases) {
      if (!spec.load.is_set()) continue;
      spec.new_tokens.reset();
      spec.load.scoring = scoring_of(rules.answer);
    }
  }
} catch (const Error& error) {
  throw InputError("{}", error.what());
}

void check_served_case(const Case& spec, const Slo& slo) {
  if (spec.load.seeks_max_rate && !slo.is_set())
    throw InputError("--rate max needs an --slo, such as ttft=500ms,tpot=50ms");
  if (spec.seq && spec.load.shared_prefix >= *spec.seq) {
    throw InputError("--shared-prefix {} leaves nothing of a prompt of {} tokens; raise --seq",
                     spec.load.shared_prefix, *spec.seq);
  }
}

std::vector<Case> under_each_load(const Case& step, const Options& options) {
  std::vector<Case> cases;
  for (const std::string& item : split(join(options.all(option::kRate), ","), ',')) {
    Case spec = step;
    spec.load.seeks_max_rate = lowercase(item) == "max";
    if (!spec.load.seeks_max_rate)
      spec.load.rate = options.reading(option::kRate, [&] { return rate_in(item); });
    if (!contains(cases, spec)) cases.push_back(spec);
  }
  if (cases.empty() && options.has(option::kRate))
    throw InputError("--rate is empty; give requests a second, or max");
  if (!cases.empty() && !options.has(option::kConcurrency)) return cases;
  for (const int clients : options.counts(option::kConcurrency, kMostInFlight, 1))
    cases.emplace_back(step).load.concurrency = clients;
  return cases;
}

class ServeTask final : public TaskDefinition {
 public:
  ServeTask()
      : TaskDefinition(
            {.id = Task::named("serve"),
             .graph_task = generate_task().traits().id,
             .parameters = {kTokensToGenerate},
             .options = {option::kData, option::kRate, option::kConcurrency, option::kSlo,
                         option::kSharedPrefix, option::kEndpoint, option::kWindow},
             .takes_api = false,
             .part = ModelPart::with_head,
             .keeps_lengths = true}) {}

  [[nodiscard]] bool is_implied_by(const Options& options) const override {
    return std::ranges::any_of(options.all(option::kStack), is_url);
  }

  [[nodiscard]] std::vector<Case> plan_steps(const Case& step,
                                             const Options& options) const override {
    using namespace option;
    for (const OptionSpec& flag : {kBatch, kReplicas, kInputs, kMaxDrop, kLabelColumn, kRepeats}) {
      if (!options.has(flag)) continue;
      throw InputError(
          "--{} does not apply to --task serve, which takes --rate, --concurrency and --data",
          flag.name);
    }
    if (options.has(kData) && options.has(kSeq))
      throw InputError("the prompts of --data keep their own lengths; drop --seq");
    Case asked = step;
    asked.load.shared_prefix =
        static_cast<int>(options.integer(kSharedPrefix, 0, 1 << 20).value_or(0));
    const std::string endpoint = endpoint_in(options).value_or("");
    asked.load.scoring = enum_named<Scoring>(endpoint);
    if (asked.load.scoring || endpoint == "embeddings") asked.new_tokens.reset();
    return under_each_load(asked, options);
  }

  void plan_rules(Plan& plan, const Options& options) const override {
    constexpr Seconds kUsualTimeout{60};
    if (plan.rules.protocol == Protocol::classic)
      throw InputError("servers always take turns; drop --protocol classic");
    plan.rules.slo = options.reading(option::kSlo, [&] { return slo_in(options); });
    plan.rules.chat_endpoint = endpoint_in(options) == "chat";
    fit_to_bundles(plan, options.has(option::kEndpoint));
    plan.rules.window = options.duration(option::kWindow).value_or(plan.rules.window);
    const auto is_own = [&](const Case& spec) { return spec.task == traits().id; };
    if (std::ranges::all_of(plan.cases, is_own) && !options.has(option::kTimeout))
      plan.timeout = kUsualTimeout;
    for (const Case& spec : plan.cases) {
      if (is_own(spec)) check_served_case(spec, plan.rules.slo);
    }
  }

  [[nodiscard]] Preprocessing preprocessing(const Model& /*model*/,
                                            const Plan& /*plan*/) const override {
    return Preprocessing::processor;
  }

  [[nodiscard]] bool is_for(const Stack& stack) const override { return stack.server.has_value(); }

  [[nodiscard]] std::optional<std::string> refuses_case(const Stack& stack,
                                                        const Case& spec) const override {
    if (!stack.server) return fmt::format("{} is no server", stack.name);
    if (spec.load.scoring && !stack.server->scores)
      return fmt::format("mlrace cannot start {} to rerank or classify", stack.name);
    if (spec.new_tokens || stack.server->for_embeddings) return std::nullopt;
    return fmt::format("{} serves no embeddings", stack.name);
  }

  [[nodiscard]] std::optional<std::string> refuses_model(const Signature& model) const override {
    if (model.family == Family::decoder || model.family == Family::encoder) return std::nullopt;
    return fmt::format("servers run decoders and text encoders, and {} is neither",
                       model.model_type);
  }

  [[nodiscard]] std::string_view throughput_unit(const Case& /*spec*/) const override {
    return "requests/s";
  }

  // Only the requests that kept to the SLO are worth paying for.
  [[nodiscard]] Figure items_per_s(const Result& result, const Case& spec) const override {
    const Serving serving = result.serving.value_or(Serving());
    const Figure requests = spec.load.seeks_max_rate ? serving.max_rate : serving.goodput;
    if (!requests || !spec.new_tokens) return requests;
    return *requests * static_cast<double>(serving.output_tokens) /
           static_cast<double>(serving.completed);
  }

  [[nodiscard]] std::vector<FigureSpec> speed_figures(const Case& spec) const override {
    using namespace figure;
    if (!spec.new_tokens) return {kP95, kP99, kGoodput, kFailed};
    return {kP95, kTtft, kTtftP95, kTpot, kTokenRate, kGoodput, kFailed};
  }

  [[nodiscard]] std::optional<std::string> doubt(const CaseResult& outcome) const override {
    const auto is_unpaused = [](const Result& result) {
      return result.status == Status::ok && result.stack == Catalogue::kUrl;
    };
    if (std::ranges::none_of(outcome.results, is_unpaused)) return std::nullopt;
    return "with URLs not paused";
  }
};

}  // namespace

const TaskDefinition& serve_task() {
  static const ServeTask task;
  return task;
}

}  // namespace mlrace
