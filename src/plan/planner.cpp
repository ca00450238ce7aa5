#include "plan/planner.hpp"

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "core/files.hpp"
#include "plan/contenders.hpp"
#include "plan/models.hpp"

namespace mlrace {
namespace {

constexpr int kMostExtent = 1 << 24;
constexpr int kMostCalls = 10'000'000;
constexpr std::size_t kMostCases = 100'000;
constexpr int kDefaultNewTokens = 32;
constexpr int kDefaultRank = 4;
constexpr int kMostRank = 4096;

Rules plan_rules(const Options& options) {
  Rules rules;
  const bool classic = options.choice("protocol", {"race", "classic"}) == "classic";
  if (classic) rules.protocol = Protocol::classic;
  if (!classic && options.has("repeats")) {
    throw InputError("a race decides its own length; drop --repeats, or add --protocol classic");
  }
  rules.tie = options.percentage("tie").value_or(rules.tie);
  rules.max_error = options.percentage("max-error");
  if (rules.max_error && !options.has("precision")) {
    throw InputError("--max-error does not apply to fp32; add a --precision");
  }
  rules.budget = options.duration("budget");
  rules.warmup = static_cast<int>(options.integer("warmup", 0, kMostCalls).value_or(rules.warmup));
  rules.repeats =
      static_cast<int>(options.integer("repeats", 1, kMostCalls).value_or(rules.repeats));
  return rules;
}

std::string plan_device(const Options& options) {
  const std::string device = lowercase(options.text("device").value_or("cpu"));
  if (device == "cuda" || device.starts_with("cuda:")) {
    throw InputError("--device {} is not available: this release times no GPU; use --device cpu",
                     device);
  }
  return options.choice("device", {"cpu"}).value_or("cpu");
}

// What all of a run's cases share.
Case plan_step(const Options& options, const Stack& most_general, CpuCount cpus) {
  Case spec{.task = options.choice("task", most_general.tasks).value_or("forward"),
            .device = plan_device(options),
            .threads = static_cast<int>(
                options.integer("threads", 1, cpus.most_threads).value_or(cpus.default_threads)),
            .api = options.choice("api", most_general.apis).value_or("low")};
  const auto for_task = [&](std::string_view task, std::string_view option, int most,
                            int otherwise) -> std::optional<int> {
    if (spec.task == task) return options.integer(option, 1, most).value_or(otherwise);
    if (options.has(option)) throw InputError("--{} needs --task {}", option, task);
    return std::nullopt;
  };
  spec.new_tokens = for_task("generate", "new-tokens", kMostExtent, kDefaultNewTokens);
  spec.rank = for_task("lora", "rank", kMostRank, kDefaultRank);
  if (spec.api == "high" && spec.task == "generate") {
    throw InputError("--task generate times each library's high-level call already; drop --api");
  }
  return spec;
}

std::vector<Case> plan_cases(const Options& options, const std::vector<Model>& models,
                             const Stack& most_general, Case spec) {
  const Strings precisions = options.choices("precision", most_general.precisions);
  const auto batches = options.counts("batch", kMostExtent, 1);
  const auto seqs = options.counts("seq", kMostExtent, kDefaultSeq);
  std::vector<std::optional<std::string>> names(std::max<std::size_t>(models.size(), 1));
  std::ranges::transform(models, names.begin(), &Model::name);

  const std::size_t count = names.size() * precisions.size() * batches.size() * seqs.size();
  if (count > kMostCases) {
    throw InputError("that makes {} cases, and a run takes at most {}; split it", count,
                     kMostCases);
  }
  std::vector<Case> cases;
  for (const auto& name : names) {
    spec.model = name;
    for (const std::string& precision : precisions) {
      spec.precision = precision;
      for (const int batch : batches) {
        spec.batch = batch;
        for (const int seq : seqs) {
          spec.seq = seq;
          cases.push_back(spec);
        }
      }
    }
  }
  return cases;
}

Strings read_texts(const Options& options) {
  const auto file = options.text("inputs");
  if (!file) return {};
  std::string content = read_text_file(user_path(*file), 4 * kMiB);
  std::ranges::replace(content, '\r', '\n');
  Strings texts = split(content, '\n');
  if (texts.empty()) throw InputError("{} holds no text; put one sample on each line", *file);
  return texts;
}

}  // namespace

Plan make_plan(const Options& options, const Catalogue& catalogue, CpuCount cpus) {
  const Stack& most_general = catalogue.stack(Catalogue::kScript);
  const Case step = plan_step(options, most_general, cpus);
  Plan plan{.models = plan_models(options, catalogue),
            .contenders = plan_contenders(options, catalogue, step),
            .rules = plan_rules(options),
            .texts = read_texts(options),
            .memory_limit = options.bytes("memory-limit"),
            .trust_remote_code = options.has("trust-remote-code"),
            .default_stacks = !options.has("stack")};
  plan.cases = plan_cases(options, plan.models, most_general, step);
  plan.timeout = options.duration("timeout").value_or(plan.timeout);
  // 32 bits, which is all that some frameworks' generators take.
  plan.seed = static_cast<std::uint64_t>(
      options.integer("seed", 0, std::numeric_limits<std::uint32_t>::max()).value_or(0));

  for (const Contender& contender : plan.contenders) {
    if (plan.models.empty() && !contender.script) {
      throw InputError("{} needs a MODEL; try: mlrace run tiny-bert",
                       plan.default_stacks ? "a run" : contender.name);
    }
  }
  return plan;
}

}  // namespace mlrace
