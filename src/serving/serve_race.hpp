#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "race/earlier_race.hpp"
#include "race/interfaces.hpp"
#include "serving/answer_check.hpp"
#include "serving/prompts.hpp"
#include "serving/served.hpp"

namespace mlrace {

/// All that it takes to race servers in one case.
struct ServeRace {
  Case spec;
  Rules rules;
  std::vector<ServerEntry> entries;
  const PromptSource& prompts;
  AnswerCheck check;
  /// The model's tokenizer, if there is one: the number of tokens in each text.
  std::function<std::vector<int>(const Strings&)> count_tokens;
  Seconds timeout{};  ///< For one request.
  Bytes memory = 0;   ///< What the servers may hold between them.
  std::uint64_t seed = 0;
  std::uint64_t prompt_salt = 0;         ///< Changes the prompts, and not their arrivals.
  std::size_t cases = 1;                 ///< In the whole run.
  const EarlierRace* earlier = nullptr;  ///< The race to go on from, if any.
};

/// Thrown before any timing if a server has only chat completions, and was asked for plain ones.
struct OnlyChats : std::exception {
  explicit OnlyChats(std::string name) : server(std::move(name)) {}
  std::string server;
};

/// Checks the servers, has them take turns under the same load, and judges them. After Ctrl-C it
/// returns what is known, marked incomplete. No server that it has started outlives it.
CaseResult race_servers(ServeRace& race, Listener& listener, Progress& progress);

}  // namespace mlrace
