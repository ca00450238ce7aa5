#include "plan/api_keys.hpp"

#include <algorithm>
#include <set>

#include <re2/re2.h>

#include "process/secrets.hpp"
#include "support/error.hpp"
#include "support/paths.hpp"

namespace mlrace {
namespace {

// With the port, since two ports of one host may be tunnels to two vendors.
std::string origin_of(const std::string& url) {
  return lowercase(url.substr(0, url.find('/', url.find("//") + 2)));
}

std::optional<std::string> key_variable_of(const Contender& contender) {
  const auto named = contender.options.find(kKeyOption);
  return named == contender.options.end() ? std::nullopt : std::optional(named->second);
}

// The default key is for the one host that names no other, unless a contender claims it by name.
bool gets_default_key(const Contender& contender, const Plan& plan) {
  std::set<std::string> claimed;
  std::set<std::string> unnamed;
  for (const Contender& other : plan.contenders) {
    if (!other.url) continue;
    const auto variable = key_variable_of(other);
    if (!variable) unnamed.insert(origin_of(*other.url));
    if (variable == kKeyVariable) claimed.insert(origin_of(*other.url));
  }
  if (!claimed.empty()) return claimed.contains(origin_of(contender.url.value_or("")));
  if (unnamed.size() == 1) return true;
  throw InputError(
      "{0} goes to one host, and this race has {1}; say whose key it is, as in --set {2}:{3}={0}, "
      "or unset it",
      kKeyVariable, unnamed.size(), contender.name, kKeyOption);
}

}  // namespace

bool is_loopback(const std::string& url) {
  static const RE2 form(
      R"(https?://(localhost|127(\.(25[0-5]|2[0-4]\d|1?\d?\d)){3}|\[::1\])(:\d+)?)");
  return RE2::FullMatch(origin_of(url), form);
}

std::optional<std::string> api_key_of(const Contender& contender, const Plan& plan) {
  const auto named = key_variable_of(contender);
  const auto value = environment_variable(named.value_or(kKeyVariable).c_str());
  std::string key(trim(value.value_or("")));
  // The name is not repeated, since it may be the key itself, given by mistake.
  if (key.empty() && named) {
    throw InputError("the variable that holds the key of {} is not set; set it, or mend its {}",
                     contender.name, kKeyOption);
  }
  if (key.empty() || (!named && !gets_default_key(contender, plan))) return std::nullopt;
  if (std::ranges::any_of(key, [](char letter) { return letter <= ' ' || letter > '~'; })) {
    throw InputError("the key of {} holds a space or a special character; mend its variable",
                     contender.name);
  }
  const std::string url = contender.url.value_or("");
  if (!url.starts_with("https://") && !is_loopback(url)) {
    throw InputError(
        "the key of {} would cross the network unencrypted; use https or a tunnel, or unset {}",
        contender.name, named ? "its variable" : kKeyVariable);
  }
  return key;
}

void guard_api_keys(const Plan& plan) {
  for (const Contender& contender : plan.contenders) {
    if (!contender.url) continue;
    api_key_of(contender, plan);
    if (const auto named = key_variable_of(contender)) add_secret(*named);
  }
}

}  // namespace mlrace
