#include "workloads/serve/serve_workload.hpp"

#include <algorithm>
#include <random>

#include "domain/json.hpp"
#include "formats/manifest.hpp"
#include "plan/api_keys.hpp"
#include "provision/scratch.hpp"
#include "serving/serve_race.hpp"

namespace mlrace {
namespace {

std::optional<std::string> option_of(const Contender& contender, const std::string& key) {
  const auto found = contender.options.find(key);
  return found == contender.options.end() ? std::nullopt : std::optional(found->second);
}

// The placeholders of docs/catalogue.md.
StringMap values_for(const Contender& contender, const Server& server, const Case& spec,
                     const PromptSource& prompts, const std::optional<Checkpoint>& checkpoint,
                     bool chats) {
  constexpr int kUsualSlots = 4;
  constexpr int kContextStep = 256;  // Servers round to this, some of them down.
  const auto slots = parse_integer(option_of(contender, "slots").value_or(""))
                         .value_or(spec.load.concurrency.value_or(kUsualSlots));
  const int for_template = chats ? kContextStep : 0;
  const int tokens =
      (prompts.most_tokens(spec) + spec.new_tokens.value_or(0)) / kContextStep * kContextStep +
      kContextStep + for_template;
  // vLLM refuses a context that is longer than the model's.
  const int most = checkpoint ? checkpoint->signature.max_tokens.value_or(tokens) : tokens;
  const auto dtype = server.dtypes.find(spec.precision.name());
  return {{"threads", std::to_string(spec.threads)},
          {"slots", std::to_string(slots)},
          {"context", std::to_string(std::min(tokens, most))},
          {"total_context", std::to_string(slots * tokens)},
          {"new_tokens", std::to_string(spec.new_tokens.value_or(0))},
          {"device", spec.device.type.name()},
          {"gpu_layers", spec.on_gpu() ? "999" : "0"},
          {"dtype", dtype == server.dtypes.end() ? "auto" : dtype->second}};
}

Command command_of(const WorkerSpec& worker, const Case& spec, const Topology& topology) {
  Command command = worker.command;
  command.cpus = topology.cpus_for(spec.threads);
  for (const char* pool : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"})
    command.environment[pool] = std::to_string(spec.threads);
  command.environment["CUDA_VISIBLE_DEVICES"] =
      spec.on_gpu() ? topology.cards.at(spec.gpu_index()).uuid() : "";
  // vLLM and SGLang look there for the ninja and nvcc of their environment.
  command.environment["PATH"] =
      fmt::format("{}:{}", Path(command.arguments.at(0)).parent_path().string(),
                  environment_variable("PATH").value_or("/usr/bin:/bin"));
  return command;
}

class ServerEntries {
 public:
  ServerEntries(const CaseRace& served, const PromptSource& prompts)
      : served_(served),
        setup_(served.context.setup),
        prompts_(prompts),
        scratch_(setup_.paths.scratch) {}

  [[nodiscard]] ServerEntry entry_at(std::size_t place, bool chats) const {
    const auto& [contender, worker] = served_.entrants[place];
    const Case spec = as_run_by(contender, served_.context.spec);
    const Server server = setup_.catalogue.stack(contender.stack).server.value_or(Server());
    StringMap values =
        values_for(contender, server, spec, prompts_, served_.context.checkpoint, chats);
    ServerEntry entry{{.name = contender.name,
                       .stack = contender.stack,
                       .versions = worker.versions,
                       .entered_in = spec.precision},
                      {.url = contender.url.value_or("/v1"),
                       .model = option_of(contender, "model").value_or(server.model),
                       .forcing = fill_placeholders(server.forcing, values),
                       .greedy = server.greedy,
                       .chats = chats,
                       .scoring = spec.load.scoring,
                       .timeout = setup_.plan.timeout}};
    if (contender.url) {
      entry.endpoint.key = api_key_of(contender, setup_.plan);
      entry.result.effective["url"] = *contender.url;
      return entry;
    }
    values["model"] = worker.artifact.value_or(worker.model_dir.value_or(""));
    if (contender.bundle) {
      entry.result.entered_in = Precision::named(open_bundle(*contender.bundle).precision);
    } else {
      entry.result.effective["slots"] = parse_integer(values.at("slots")).value_or(0);
    }
    if (worker.graph.bytes) entry.result.weights.file_mib = to_mib(*worker.graph.bytes);
    Strings arguments = spec.new_tokens ? Strings() : server.for_embeddings.value_or(Strings());
    std::ranges::copy(split(option_of(contender, "arguments").value_or(""), ' '),
                      std::back_inserter(arguments));
    entry.launch = {server, std::move(values), command_of(worker, spec, served_.topology),
                    std::move(arguments), scratch_.folder() / fmt::format("server-{}", place)};
    return entry;
  }

 private:
  const CaseRace& served_;
  const SetupContext& setup_;
  const PromptSource& prompts_;
  Scratch scratch_;
};

// A user's server outlives a case, and must not find the next one's prompts in its cache.
std::uint64_t seed_of(const Case& spec, std::uint64_t seed) {
  constexpr int kHexadecimal = 16;
  constexpr std::size_t kDigits = 15;
  return std::stoull(digest({dump_json(spec), std::to_string(seed)}).substr(0, kDigits), nullptr,
                     kHexadecimal);
}

ServeRace race_for(const CaseRace& served, const ServedPrompts& prompts, bool chats) {
  const CaseContext& context = served.context;
  const SetupContext& setup = context.setup;
  ServeRace race{
      {.spec = context.spec,
       .rules = served.rules,
       .memory = setup.host_memory,
       .seed = seed_of(context.spec, setup.plan.seed),
       .cases = setup.plan.cases.size(),
       .earlier = served.earlier},
      prompts.source,
      {prompts.checked, expected_answers(prompts, context.checkpoint, asked_in(context.spec, chats),
                                         setup, context.pythons)},
      setup.plan.timeout};
  if (prompts.has_tokenizer && context.checkpoint) {
    race.count_tokens = [&, &checkpoint = *context.checkpoint](const Strings& texts) {
      return count_tokens_in(texts, checkpoint, context.pythons);
    };
  }
  // A user's server also outlives the run, and would look faster on prompts that it remembers.
  const auto is_at_url = [](const Contender& contender) { return contender.url.has_value(); };
  if (std::ranges::any_of(setup.plan.contenders, is_at_url))
    race.prompt_salt = std::random_device()();
  return race;
}

CaseResult race_entrants(const CaseRace& served, const ServedPrompts& prompts) {
  Progress& progress = served.context.setup.progress;
  const ServerEntries entries(served, prompts.source);
  const auto race_by = [&](bool chats) {
    ServeRace race = race_for(served, prompts, chats);
    for (std::size_t place = 0; place < served.entrants.size(); ++place)
      race.entries.push_back(entries.entry_at(place, chats));
    return race_servers(race, served.clock, served.listener, progress);
  };
  try {
    return race_by(served.rules.chat_endpoint && served.context.spec.new_tokens);
  } catch (const OnlyChats& only) {
    // A template changes the prompt, so the others must be asked in the same way.
    progress.note(
        fmt::format("{} has only chat completions, so all are asked for those", only.server));
    return race_by(/*chats=*/true);
  }
}

}  // namespace

Case ServeWorkload::fit_case(Case spec, const Signature& model) const {
  if (!model.graph && !model.generates()) spec.new_tokens.reset();
  if (model.head && !spec.load.scoring) spec.load.scoring = scoring_of(model.head->answer);
  return spec;
}

void ServeWorkload::prepare(const Preparation& model) {
  prompts_ = prepare_prompts(model.checkpoint, model.data, model.setup, model.pythons);
}

CaseResult ServeWorkload::race(const CaseRace& served,
                               const std::function<CaseResult()>& /*on_workers*/) {
  CaseResult outcome{.spec = served.context.spec};
  if (!served.entrants.empty()) outcome = race_entrants(served, *prompts_);
  outcome.results.insert(outcome.results.end(), served.absent.begin(), served.absent.end());
  return outcome;
}

std::shared_ptr<Workload> serve_workload() { return std::make_shared<ServeWorkload>(); }

}  // namespace mlrace
