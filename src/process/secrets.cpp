#include "process/secrets.hpp"

#include <utility>

#include <unistd.h>

namespace mlrace {
namespace {

Strings& added_secrets() {
  static Strings names;
  return names;
}

bool is_secret(std::string_view name) {
  const auto starts = [&](std::string_view start) { return name.starts_with(start); };
  const auto ends = [&](std::string_view end) { return name.ends_with(end); };
  return ((starts("HF_") || starts("HUGGING")) && ends("_TOKEN")) ||
         (starts("MLRACE_") && ends("_KEY")) || ends("_API_KEY") || ends("_API_TOKEN") ||
         contains(added_secrets(), name);
}

StringMap own_secrets() {
  StringMap secrets;
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    const std::string_view entry = *variable;
    const std::string_view name = entry.substr(0, entry.find('='));
    if (name != entry && is_secret(name)) secrets.emplace(name, entry.substr(name.size() + 1));
  }
  return secrets;
}

}  // namespace

void add_secret(std::string name) { added_secrets().push_back(std::move(name)); }

void hand_secrets(Command& command, std::string_view prefix) {
  for (const auto& [name, value] : own_secrets()) {
    if (name.starts_with(prefix)) command.environment[name] = value;
  }
}

void withhold_secrets(Command& command) {
  for (const auto& secret : own_secrets()) command.environment.try_emplace(secret.first);
}

}  // namespace mlrace
