#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "serving/answer_check.hpp"
#include "serving/prompts.hpp"
#include "serving/served.hpp"
#include "serving/server_rounds.hpp"

namespace mlrace {

/// All that it takes to race servers in one case.
struct ServeRace : ServerRounds {
  const PromptSource& prompts;
  AnswerCheck check;
  Seconds timeout{};  ///< For one request.
  std::vector<ServerEntry> entries;
  /// The model's tokenizer, if there is one: the number of tokens in each text.
  std::function<std::vector<int>(const Strings&)> count_tokens;
  std::uint64_t prompt_salt = 0;  ///< Changes the prompts, and not their arrivals.
};

/// Thrown before any timing if a server has only chat completions, and was asked for plain ones.
struct OnlyChats : std::exception {
  explicit OnlyChats(std::string name) : server(std::move(name)) {}
  std::string server;
};

/// Checks the servers, has them take turns under the same load, and judges them. After Ctrl-C it
/// returns what is known, marked incomplete. No server that it has started outlives it.
CaseResult race_servers(ServeRace& race, const Clock& clock, Listener& listener,
                        Progress& progress);

}  // namespace mlrace
