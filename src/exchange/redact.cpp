#include "exchange/redact.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <set>

#include <pwd.h>
#include <unistd.h>

#include <re2/re2.h>

#include "domain/run_json.hpp"
#include "exchange/folder_hider.hpp"
#include "exchange/known_paths.hpp"
#include "support/error.hpp"
#include "support/paths.hpp"
#include "support/replace_all.hpp"
#include "support/units.hpp"

namespace mlrace {
namespace {

// The end of a name whose value is private: HF_TOKEN or api-key, but not new_tokens.
constexpr std::string_view kPrivateName =
    R"((?i:(?:token|secret|password|passwd|pwd|credentials?|authorization|apikey|(?:\b|_)(?:key|auth|pass|user|username|host|hostname))))";
// A shorter value would match in innocent places.
constexpr std::size_t kShortestSecret = 6;

bool is_private_name(const std::string& name) {
  static const RE2 pattern(fmt::format("{}$", kPrivateName));
  return RE2::PartialMatch(name, pattern);
}

// A pattern for any of `words`, the longest first, between `before` and `after`.
std::string any_of(Strings words, std::string_view before = "", std::string_view after = "") {
  std::erase_if(words, [](const std::string& word) { return word.empty() || !is_utf8(word); });
  std::ranges::sort(words, std::greater{}, &std::string::size);
  for (std::string& word : words) word = RE2::QuoteMeta(word);
  return fmt::format("({})({}){}", before, words.empty() ? "$^." : join(words, "|"), after);
}

std::string any_name(const Strings& names) {
  return "(?i)" + any_of(names, R"(^|[^\pL\pN])", R"((?:$|[^\pL\pN]))");
}

// Adds the names and secrets that the run's own text shows to be such.
void learn(Identity& identity, const Json& json, const std::string& key) {
  static const RE2 home(R"(/(?:home|Users)/([^/\s'"]+))");
  if (json.is_structured()) {
    for (const auto& [name, item] : json.items()) learn(identity, item, name);
  }
  if (!json.is_string()) return;
  const auto& text = json.get_ref<const std::string&>();
  if (key != "host" && is_private_name(key) && text.size() >= kShortestSecret)
    identity.secrets.push_back(text);

  re2::StringPiece rest(text);
  for (std::string user; RE2::FindAndConsume(&rest, home, &user);) {
    if (!contains(identity.users, user)) identity.users.push_back(user);
  }
}

class Redactor {
 public:
  Redactor(const Identity& identity, const Strings& paths)
      : secrets_(any_of(identity.secrets)),
        folders_(paths, identity.folders),
        users_(any_name(identity.users)),
        hosts_(any_name(identity.hosts)) {}

  // `key` is the name under which `json` stands.
  Json clean(const Json& json, const std::string& key = "") {
    // Their keys are the user's words, where all others are mlrace's.
    const bool is_free =
        contains(Strings{"options", "overrides", "effective", "versions", "figures", "published_ms",
                         "*", "ratios", "ms", "covered", "mapped", "overhead", "not_profiled",
                         "divergence", "tags"},
                 key);
    if (json.is_string() && key == "command") {
      return change_words(json, [this](const std::string& word) { return clean_text(word); });
    }
    if (json.is_string()) return clean_text(json.get<std::string>(), key);
    if (json.is_object() && is_free) return clean_free_form(json, key);
    if (!json.is_structured()) return json;
    Json cleaned = json;
    for (const auto& [name, item] : cleaned.items())
      item = clean(item, json.is_array() ? key : name);
    return cleaned;
  }

  std::string clean_text(std::string text, const std::string& key = "") {
    static const RE2 addresses(
        R"(()([a-zA-Z][a-zA-Z0-9+.-]*://[^\s'"<>)]+|[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-zA-Z]{2,}\b|\b[\w.-]+\.(?:internal|corp|lan|intranet|local)\b))");
    static const RE2 numeric_addresses(R"((^|[^\w.=-])(\d{1,3}(?:\.\d{1,3}){3})\b)");
    static const RE2 tokens(
        R"((\b)((?:hf|gh[pousr]|github_pat|api_org)_\w{16,}|(?:sk|glpat|pypi|xox[a-z])-[\w-]{16,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w.-]+|(?:Bearer|Basic) [\w.~+/=-]{12,}))");
    static const RE2 assignments(fmt::format(R"(({}['"]?=['"]?)([^\s'",]+))", kPrivateName));
    // A user may be called "ok" or "jax", and these say nothing about anybody.
    static const Strings vocabulary{
        "status", "kind", "state",     "source", "weights", "protocol", "schedule", "scale",
        "stack",  "task", "precision", "device", "api",     "unit",     "format",   "architecture"};
    if (contains(vocabulary, key) || stacks_.contains(text)) return text;
    const auto by = [](const char* mark) {
      return [mark](const std::string& /*found*/) { return std::string(mark); };
    };
    static const Strings names{"name",  "model",   "location", "workload",
                               "title", "fastest", "baseline"};
    text = contains(names, key) ? folders_.in_name(text) : folders_.in_message(text);
    replace_all(text, secrets_, by("[private]"));
    replace_all(text, tokens, by("[private]"));
    replace_all(text, addresses, by("[address]"));
    if (key != "version") replace_all(text, numeric_addresses, by("[address]"));
    replace_all(text, assignments, by("[private]"));

    replace_all(text, hosts_, by("[host]"));
    replace_all(text, users_, by("[user]"));
    return text;
  }

  void keep(const std::string& stack) { stacks_.insert(stack); }

 private:
  Json clean_free_form(const Json& object, const std::string& key) {
    std::map<std::string, Json> cleaned;
    for (const auto& [name, item] : object.items()) {
      const bool is_secret = is_private_name(name) && item.is_string();
      cleaned[clean_text(name, "name")] =
          is_secret ? Json("[private]") : clean(item, key == "versions" ? "version" : "*");
    }
    return cleaned;
  }

  RE2 secrets_;
  FolderHider folders_;
  RE2 users_;
  RE2 hosts_;
  std::set<std::string> stacks_;
};

}  // namespace

Identity Identity::detect() {
  Identity identity;
  std::array<char, HOST_NAME_MAX + 1> host{};
  if (gethostname(host.data(), HOST_NAME_MAX) == 0) identity.hosts.emplace_back(host.data());
  if (const passwd* account = getpwuid(getuid())) identity.users.emplace_back(account->pw_name);
  for (const char* name : {"USER", "LOGNAME", "SUDO_USER"}) {
    identity.users.push_back(environment_variable(name).value_or(""));
  }
  for (const char* name : {"HOME", "MLRACE_HOME", "MLRACE_CACHE", "PWD"}) {
    identity.folders.push_back(environment_variable(name).value_or(""));
  }
  identity.users.push_back(Path(environment_variable("HOME").value_or("")).filename());
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    const std::string entry = *variable;
    const std::string value = entry.substr(entry.find('=') + 1);
    const bool is_secret =
        is_private_name(entry.substr(0, entry.find('='))) && !value.starts_with('/');
    if (is_secret && value.size() >= kShortestSecret) identity.secrets.push_back(value);
  }
  return identity;
}

Run without_tags(Run run) {
  run.plan.tags.clear();
  std::string before;
  run.command = change_words(run.command, [&](const std::string& word) -> std::string {
    if (std::exchange(before, word) == "--tag") return "[private]";
    return word.starts_with("--tag=") ? "--tag=[private]" : word;
  });
  return run;
}

Run redact(const Run& run, Identity identity) {
  if (run.cases.empty()) throw InputError("run {} has no results to share", run.id);
  identity.hosts.push_back(run.machine.host);
  // A server that the user did not name is called after its host.
  static const RE2 origin(R"(://\[?([^/\]]+?)\]?(?::\d+)?/)");
  for (const Contender& contender : run.plan.contenders) {
    if (std::string host; RE2::PartialMatch(contender.url.value_or(""), origin, &host))
      identity.hosts.push_back(host);
  }
  Run bare = run;
  for (auto& [position, outcome] : bare.cases) {
    for (Result& result : outcome.results) {
      const auto node = std::exchange(result.node, std::nullopt);
      if (node && !contains(identity.hosts, *node)) identity.hosts.push_back(*node);
    }
  }
  for (const std::string& host : Strings(identity.hosts)) {
    const std::string first = host.substr(0, host.find('.'));
    if (!parse_integer(first)) identity.hosts.push_back(first);
  }
  bare.machine.host.clear();
  bare.samples.clear();
  const Json json = run_to_json(bare);
  learn(identity, json, "");

  Redactor redactor(identity, paths_in(run));
  for (const Contender& contender : run.plan.contenders) redactor.keep(contender.stack);
  Run shared = run_from_json(redactor.clean(json));
  // The JSON lacks the cases that were never measured. Only their number is ever shown.
  shared.plan.cases.resize(run.plan.cases.size(), shared.plan.cases.at(0));
  std::size_t index = 0;
  for (const auto& [position, outcome] : run.cases) {
    if (const auto found = run.samples.find(position); found != run.samples.end()) {
      for (const auto& [name, samples] : found->second)
        shared.samples[index][redactor.clean_text(name, "name")] = samples;
    }
    ++index;
  }
  return shared;
}

}  // namespace mlrace
