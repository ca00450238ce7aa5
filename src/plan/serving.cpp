#include "plan/serving.hpp"

#include <algorithm>
#include <charconv>

#include <re2/re2.h>

#include "domain/catalogue.hpp"
#include "plan/run_options.hpp"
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

Slo slo_in(const Options& options) {
  const std::map<std::string, std::optional<Seconds> Slo::*> limits{
      {"latency", &Slo::latency}, {"tpot", &Slo::tpot}, {"ttft", &Slo::ttft}};
  Slo slo;
  for (const std::string& item : split(join(options.all(option::kSlo), ","), ',')) {
    const Strings parts = split(lowercase(item), '=');
    // A bare 500 would be seconds, where nearly everyone means milliseconds.
    const bool has_unit =
        parts.size() == 2 && parts.back().find_first_of("smh") != std::string::npos;
    const auto time = has_unit ? parse_duration(parts.back()) : std::nullopt;
    if (!time || *time <= Seconds(0) || !limits.contains(parts.front())) {
      throw InputError(
          "--slo cannot be '{}'; give ttft, tpot or latency with a unit, as in "
          "ttft=500ms,tpot=50ms",
          item);
    }
    if (std::exchange(slo.*limits.at(parts.front()), time))
      throw InputError("--slo gives {} twice; keep one", parts.front());
  }
  return slo;
}

std::optional<std::string> endpoint_in(const Options& options) {
  return options.choice(option::kEndpoint, {"completions", "chat", "embeddings"});
}

void check_served_case(const Case& spec, const Slo& slo) {
  if (spec.seeks_max_rate && !slo.is_set())
    throw InputError("--rate max needs an --slo, such as ttft=500ms,tpot=50ms");
  if (spec.seq && spec.shared_prefix >= *spec.seq) {
    throw InputError("--shared-prefix {} leaves nothing of a prompt of {} tokens; raise --seq",
                     spec.shared_prefix, *spec.seq);
  }
}

}  // namespace

void plan_requests(Case& step, const Options& options) {
  using namespace option;
  const bool is_served = traits_of(step.task).is_served;
  const std::vector of_serving{kRate, kConcurrency, kSlo, kSharedPrefix, kEndpoint, kWindow};
  const std::vector of_others{kBatch, kReplicas, kInputs, kMaxDrop, kLabelColumn, kRepeats};
  for (const OptionSpec& flag : is_served ? of_others : of_serving) {
    if (!options.has(flag)) continue;
    if (!is_served) throw InputError("--{} needs --task {}", flag.name, served_task().name());
    throw InputError(
        "--{} does not apply to --task {}, which takes --rate, --concurrency and --data", flag.name,
        step.task.name());
  }
  if (!is_served) return;
  if (options.has(kData) && options.has(kSeq))
    throw InputError("the prompts of --data keep their own lengths; drop --seq");
  step.shared_prefix = static_cast<int>(options.integer(kSharedPrefix, 0, 1 << 20).value_or(0));
  if (endpoint_in(options) == "embeddings") step.new_tokens.reset();
}

std::vector<Case> under_each_load(const Case& step, const Options& options) {
  std::vector<Case> cases;
  for (const std::string& item : split(join(options.all(option::kRate), ","), ',')) {
    Case spec = step;
    spec.seeks_max_rate = lowercase(item) == "max";
    if (!spec.seeks_max_rate)
      spec.rate = options.reading(option::kRate, [&] { return rate_in(item); });
    if (!contains(cases, spec)) cases.push_back(spec);
  }
  if (cases.empty() && options.has(option::kRate))
    throw InputError("--rate is empty; give requests a second, or max");
  if (!cases.empty() && !options.has(option::kConcurrency)) return cases;
  for (const int clients : options.counts(option::kConcurrency, kMostInFlight, 1))
    cases.emplace_back(step).concurrency = clients;
  return cases;
}

void plan_serving(Plan& plan, const Options& options) {
  constexpr Seconds kUsualTimeout{60};
  const auto is_served = [](const Case& spec) { return traits_of(spec.task).is_served; };
  if (std::ranges::none_of(plan.cases, is_served)) {
    const auto has_url = [](const Contender& one) { return one.url.has_value(); };
    if (std::ranges::none_of(plan.contenders, has_url)) return;
    throw InputError("a URL in --stack needs --task {}", served_task().name());
  }
  if (plan.rules.protocol == Protocol::classic)
    throw InputError("servers always take turns; drop --protocol classic");
  plan.rules.slo = options.reading(option::kSlo, [&] { return slo_in(options); });
  plan.rules.chat_endpoint = endpoint_in(options) == "chat";
  plan.rules.window = options.duration(option::kWindow).value_or(plan.rules.window);
  if (std::ranges::all_of(plan.cases, is_served) && !options.has(option::kTimeout))
    plan.timeout = kUsualTimeout;
  for (const Case& spec : plan.cases) {
    if (is_served(spec)) check_served_case(spec, plan.rules.slo);
  }
}

bool is_url(std::string_view text) { return text.find("://") != std::string_view::npos; }

Contender contender_at_url(const std::string& url) {
  if (url.find_first_of("@?#") != std::string::npos) {
    throw InputError(
        "a URL is stored with the run, so it cannot hold a password or a query; put "
        "the key into the variable MLRACE_API_KEY");
  }
  static const RE2 form(R"((?i)(https?)://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[!-~]*?)?)"
                        R"((?:/chat/completions|/completions|/embeddings)?/*)");
  std::string scheme;
  std::string host;
  std::string port;
  std::string path;
  if (!RE2::FullMatch(url, form, &scheme, &host, &port, &path))
    throw InputError("a URL in --stack is not of the form http://HOST:PORT/v1; mend it");
  return {.name = host + port,
          .stack = std::string(Catalogue::kUrl),
          .url = fmt::format("{}://{}{}{}", lowercase(scheme), host, port,
                             path.size() > 1 ? path : "/v1")};
}

}  // namespace mlrace
