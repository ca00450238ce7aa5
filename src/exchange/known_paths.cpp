#include "exchange/known_paths.hpp"

#include <algorithm>
#include <utility>

#include "support/replace_all.hpp"

namespace mlrace {
namespace {

bool is_rooted(std::string_view text) {
  return (text.starts_with('/') && !text.starts_with("//")) || text.starts_with("~/") ||
         text.starts_with("./") || text.starts_with("../");
}

// For a value that could be anything. One slash may be a Hub id, or a unit.
bool is_surely_path(std::string_view text) {
  return is_rooted(text) ||
         (std::ranges::count(text, '/') > 1 && text.find("//") == std::string_view::npos);
}

// Without the labels that may lead it, as in NAME=PATH or NAME:KEY=PATH.
std::string without_labels(const std::string& value) {
  const std::size_t label_end = value.find_last_of("=:", value.find('/'));
  return label_end == std::string::npos ? value : value.substr(label_end + 1);
}

void add_argument(Strings& paths, const std::string& flag, const std::string& value) {
  if (contains(Strings{"--output", "--plan", "--inputs", "--data", "--metric"}, flag)) {
    paths.push_back(value);
  } else if (flag == "--stack") {
    for (const std::string& stack : split(value, ',')) paths.push_back(without_labels(stack));
  } else if (flag == "--python" || is_surely_path(without_labels(value))) {
    paths.push_back(without_labels(value));
  }
}

void add_arguments(Strings& paths, const std::string& command) {
  std::string flag;  // That which may still be waiting for its value.
  change_words(command, [&](const std::string& word) {
    const std::size_t equals = word.find('=');
    if (!word.starts_with("--")) {
      add_argument(paths, std::exchange(flag, ""), word);
    } else if (equals == std::string::npos) {
      flag = word;
    } else {
      flag.clear();
      add_argument(paths, word.substr(0, equals), word.substr(equals + 1));
    }
    return word;
  });
}

void add_values(Strings& paths, const StringMap& values) {
  for (const auto& [key, value] : values) {
    if (is_surely_path(value)) paths.push_back(value);
  }
}

}  // namespace

Strings paths_in(const Run& run) {
  Strings paths;
  add_arguments(paths, run.command);
  for (const Model& model : run.plan.models) {
    // An imported file may not tell where its model came from.
    if (is_surely_path(model.location)) paths.insert(paths.end(), {model.name, model.location});
    add_values(paths, model.overrides);
  }
  for (const auto& [position, outcome] : run.cases) {
    if (outcome.spec.model && is_rooted(*outcome.spec.model)) paths.push_back(*outcome.spec.model);
  }
  for (const Contender& contender : run.plan.contenders) {
    paths.insert(paths.end(), {contender.script.value_or(""), contender.python.value_or(""),
                               contender.graph.value_or(""), contender.bundle.value_or("")});
    add_values(paths, contender.options);
  }
  return paths;
}

std::string change_words(const std::string& command,
                         const std::function<std::string(const std::string&)>& change) {
  static const RE2 words(R"(()((?:[^\s'\\]|'[^']*'|\\.)+))");
  static const RE2 quoting(R"('([^']*)'|\\(.))");
  std::string changed = command;
  replace_all(changed, words, [&](std::string word) {
    const bool was_quoted = RE2::GlobalReplace(&word, quoting, R"(\1\2)") > 0;
    return was_quoted ? shell_quote(change(word)) : change(word);
  });
  return changed;
}

}  // namespace mlrace
