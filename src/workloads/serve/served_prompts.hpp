#pragma once

#include <memory>
#include <optional>

#include "domain/checkpoint.hpp"
#include "serving/answer_check.hpp"
#include "serving/prompts.hpp"
#include "workloads/data_files.hpp"

namespace mlrace {

enum class Asked { completions, chat, embeddings, rerank, predict };

Asked asked_in(const Case& spec, bool chats);

/// What races of servers ask of one model, and what they expect back.
struct ServedPrompts {
  PromptSource source;
  Strings checked;  ///< The prompts of the check.
  /// Those that `expected_answers` has found so far.
  mutable std::map<Asked, std::vector<ExpectedAnswer>> expected;
  bool has_tokenizer = false;
};

/// Without a checkpoint or its tokenizer, a word counts as a token. Throws InputError and Failure.
std::shared_ptr<const ServedPrompts> prepare_prompts(const std::optional<Checkpoint>& checkpoint,
                                                     const std::optional<DataFiles>& data,
                                                     const SetupContext& setup,
                                                     PythonPool& pythons);

/// The reference's answers to the prompts of the check. Empty where there is no reference.
const std::vector<ExpectedAnswer>& expected_answers(const ServedPrompts& prompts,
                                                    const std::optional<Checkpoint>& checkpoint,
                                                    Asked asked, const SetupContext& setup,
                                                    PythonPool& pythons);

/// The number of tokens in each text, without those that the tokenizer puts around it.
std::vector<int> count_tokens_in(const Strings& texts, const Checkpoint& checkpoint,

                                 PythonPool& pythons);

}  // namespace mlrace
