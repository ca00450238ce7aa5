#include "plan/options.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr auto kRunOptions = std::to_array<OptionSpec>({
    {"plan", "FILE.toml", "Plan", "Take these options from a file; flags narrow it"},
    {"suite", "NAME", "Plan", "A built-in plan: transformers-2019 or keras-2024"},
    {"scale", "full|small", "Plan", "Use small for the plan's cut-down models and grid"},

    {"stack", "[NAME=]STACK,...", "Contenders",
     "Stacks, .py files or programs to race (default: a set that suits the model)"},
    {"set", "NAME:KEY=VALUE", "Contenders", "Set a contender's option; see mlrace stacks"},
    {"pin", "NAME:PACKAGE==VERSION", "Contenders", "Give a contender another package version"},
    {"python", "[NAME:]PATH", "Contenders", "Use this Python as it is, for one contender or all"},

    {"batch", "N,...", "Cases",
     "Batch sizes; 1..32 doubles, and max seeks the largest (default: 1)"},
    {"seq", "N,...", "Cases", "Sequence lengths; in generate, of the prompt (default: 128)"},
    {"task", "TASK", "Cases", "A step is forward, train, lora or generate (default: forward)"},
    {"new-tokens", "N", "Cases", "Tokens to generate (default: 32)"},
    {"rank", "N", "Cases", "Rank of the LoRA adapters (default: 4)"},
    {"api", "low|high", "Cases", "Use high to time Trainer, fit and predict (default: low)"},
    {"precision", "NAME,...", "Cases",
     "fp32 (default), tf32, bf16, fp16, mixed-bf16, mixed-fp16, int8"},
    {"max-error", "ERROR", "Cases", "To accept below fp32, as 0.05 or 5% (default: by precision)"},
    {"device", "cpu|cuda[:N]", "Cases", "Where to run (default: cpu)"},
    {"threads", "N,...", "Cases", "Threads, and cores to hold them to (default: all cores)"},
    {"replicas", "N,...", "Cases", "Replicas that share each batch in train and lora (default: 1)"},

    {"weights", "pretrained|random", "Model", "Use random to seed the weights, not download them"},
    {"layers", "N", "Model", "Keep only the first N layers"},
    {"image-size", "N", "Model", "Height and width of an image (default: the config's, or 224)"},
    {"override", "KEY=VALUE", "Model", "Change a value of the model's config"},
    {"inputs", "FILE", "Model", "Sample texts, one a line (default: seeded tokens)"},
    {"feed", "NAME[=SHAPE],...", "Model", "The inputs of a graph file that does not tell them"},
    {"seed", "N", "Model", "Seed of the weights, tokens and turn order (default: 0)"},
    {"trust-remote-code", "", "Model", "Run the model's own Python code"},

    {"tie", "PERCENT", "Timing", "A gap this small is a tie (default: 3%)"},
    {"budget", "TIME", "Timing",
     "Most time to spend timing a case (default: 25 calls each, or 10s)"},
    {"rounds", "N", "Timing", "Most rounds in a case (default: 1000)"},
    {"launches", "N", "Timing",
     "Most launches of a contender, to confirm a small gap (default: 8)"},
    {"timeout", "TIME", "Timing", "Most time for one request to a worker (default: 10m)"},
    {"memory-limit", "SIZE", "Timing",
     "Most memory for the workers (default: 90% of what is free)"},
    {"protocol", "race|classic", "Timing", "Use classic to time one contender after another"},
    {"warmup", "N", "Timing", "Warm-up calls; under race, the least (default: 1)"},
    {"repeats", "N", "Timing", "Timed calls under classic (default: 30)"},

    {"baseline", "NAME", "Gate", "The contender that the others are held against"},
    kSlowerOption,
    kLargerOption,

    {"on", "local|slurm", "Cluster", "Use slurm to spread the cases over a job array"},
    {"partition", "NAME", "Cluster", "Where to queue the jobs"},
    {"gpus", "[TYPE:]N", "Cluster", "GPUs for each job (default: as many as the cases need)"},
    {"time", "TIME", "Cluster", "Limit for each job, such as 90m or 1:30:00"},
    {"jobs", "N", "Cluster", "Most jobs in the array (default: 100)"},
    {"sbatch", "OPTION", "Cluster", "Pass an option on, as in --sbatch=--account=lab"},
    {"node-cuda", "N", "Cluster",
     "The major CUDA version that the nodes' driver runs (default: 13)"},
});

std::int64_t to_integer(std::string_view name, const std::string& text, std::int64_t least,
                        std::int64_t most) {
  const auto number = parse_integer(text);
  if (!number || *number < least || *number > most) {
    throw InputError("--{} cannot be '{}'; give a whole number from {} to {}", name, text, least,
                     most);
  }
  return *number;
}

// "3..20" is 3, 6, 12 and 20.
std::vector<int> to_doublings(std::string_view name, const std::string& text, int most) {
  const std::size_t dots = text.find("..");
  const std::int64_t first = to_integer(name, text.substr(0, dots), 1, most);
  const std::int64_t last =
      dots == std::string::npos ? first : to_integer(name, text.substr(dots + 2), first, most);
  std::vector<int> counts;
  for (std::int64_t count = first; count < last; count *= 2)
    counts.push_back(static_cast<int>(count));
  counts.push_back(static_cast<int>(last));
  return counts;
}

std::string to_choice(std::string_view name, const std::string& text, const Strings& choices) {
  static const std::map<std::string, std::string> synonyms{{"float32", "fp32"},
                                                           {"f32", "fp32"},
                                                           {"float", "fp32"},
                                                           {"float16", "fp16"},
                                                           {"f16", "fp16"},
                                                           {"half", "fp16"},
                                                           {"bfloat16", "bf16"},
                                                           {"mixed-float16", "mixed-fp16"},
                                                           {"mixed-bfloat16", "mixed-bf16"},
                                                           {"md", "markdown"}};
  std::string lower = lowercase(trim(text));
  std::ranges::replace(lower, '_', '-');
  if (synonyms.contains(lower)) lower = synonyms.at(lower);
  if (!contains(choices, lower)) {
    throw InputError("--{} cannot be '{}'; {}", name, text, suggest(text, choices));
  }
  return lower;
}

template <typename Value, typename Parse>
std::optional<Value> to_quantity(const Options& options, std::string_view name, Parse parse,
                                 std::string_view expected, bool may_be_zero = false) {
  const auto text = options.text(name);
  if (!text) return std::nullopt;
  return options.reading(name, [&] {
    const std::optional<Value> value = parse(*text);
    if (!value || (*value <= Value{} && !may_be_zero)) {
      throw InputError("--{} cannot be '{}'; give {}", name, *text, expected);
    }
    return value;
  });
}

template <typename Item>
void add_once(std::vector<Item>& items, Item item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(std::move(item));
}

}  // namespace

std::span<const OptionSpec> run_options() { return kRunOptions; }

Options Options::with(const Options& other) const {
  Options merged = *this;
  if (!other.models.empty()) merged.models = other.models;
  for (const auto& [name, given] : other.values) {
    if (given.empty()) continue;
    Strings& held = merged.values[name];
    if (name != "set" && name != "pin" && name != "override" && name != "sbatch") held.clear();
    held.insert(held.end(), given.begin(), given.end());
    merged.origins.erase(name);
  }
  merged.origins.insert(other.origins.begin(), other.origins.end());
  return merged;
}

Strings Options::all(std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? Strings{} : found->second;
}

std::optional<std::string> Options::text(std::string_view name) const {
  const Strings given = all(name);
  if (given.empty()) return std::nullopt;
  return reading(name, [&] {
    if (std::ranges::count(given, given.front()) != std::ssize(given)) {
      throw InputError("--{} is given as {}; keep one", name, enumerate(given));
    }
    return given.front();
  });
}

std::optional<std::int64_t> Options::integer(std::string_view name, std::int64_t least,
                                             std::int64_t most) const {
  const auto given = text(name);
  if (!given) return std::nullopt;
  return reading(name, [&] { return to_integer(name, *given, least, most); });
}

std::optional<std::string> Options::choice(std::string_view name, const Strings& choices) const {
  const auto given = text(name);
  if (!given) return std::nullopt;
  return reading(name, [&] { return to_choice(name, *given, choices); });
}

std::optional<Seconds> Options::duration(std::string_view name) const {
  return to_quantity<Seconds>(*this, name, parse_duration, "a time such as 30s or 2m");
}

std::optional<Bytes> Options::bytes(std::string_view name) const {
  return to_quantity<Bytes>(*this, name, parse_bytes, "a size such as 512M or 8G");
}

std::optional<double> Options::percentage(std::string_view name) const {
  return to_quantity<double>(*this, name, parse_percentage, "a percentage such as 3%",
                             /*may_be_zero=*/true);
}

std::optional<double> Options::fraction(std::string_view name) const {
  return to_quantity<double>(*this, name, parse_fraction, "a fraction such as 0.05, or 5%",
                             /*may_be_zero=*/true);
}

std::vector<int> Options::counts(std::string_view name, int most, int otherwise) const {
  std::vector<int> counts;
  std::set<int> seen;
  reading(name, [&] {
    for (const std::string& item : items(name)) {
      for (const int count : to_doublings(name, item, most)) {
        if (seen.insert(count).second) counts.push_back(count);
      }
    }
  });
  return counts.empty() ? std::vector{otherwise} : counts;
}

Strings Options::choices(std::string_view name, const Strings& choices) const {
  Strings chosen;
  reading(name, [&] {
    for (const std::string& item : items(name)) add_once(chosen, to_choice(name, item, choices));
  });
  return chosen.empty() ? Strings{choices.front()} : chosen;
}

Strings Options::items(std::string_view name) const {
  Strings items = split(join(all(name), ","), ',');
  if (items.empty() && has(name)) throw InputError("--{} is empty; give it a value", name);
  return items;
}

}  // namespace mlrace
