#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "domain/checkpoint.hpp"
#include "domain/result.hpp"
#include "provision/scratch.hpp"
#include "workloads/data_files.hpp"

namespace mlrace {

/// The text on which a language model is scored, and what its races have found out on it so far.
struct Passage {
  /// All of one length. As in llama-perplexity, the first half of each is only context.
  std::vector<Tokens> windows;
  PassageUse use;

  std::unique_ptr<Scratch> scratch;       ///< For the logits, which are too large for memory.
  std::vector<Path> reference_logits;     ///< For each window, once they are known.
  std::map<std::string, Quality> grades;  ///< By device, precision and contender.
};

/// The tokens of a window that are scored.
std::span<const std::int64_t> targets_of(const Tokens& window);

/// Cuts a text into windows, which each begin with the tokens `start`. A rest is left out.
std::vector<Tokens> cut_into_windows(const Tokens& text, const Tokens& start, std::size_t length);

/// Gives the checkpoint's recipe mlrace's own prose for its prompts, and reads the passage: `data`,
/// or else that prose. Null if the model reads no text. Throws InputError if the plan needs it to.
std::shared_ptr<Passage> read_passage(Checkpoint& checkpoint, const std::optional<DataFiles>& data,
                                      const SetupContext& setup, PythonPool& pythons);

/// The text of the first of `tokens`, and that of each other as it would follow the first.
Strings continuations_of(const std::vector<Tokens>& tokens, const Checkpoint& checkpoint,
                         PythonPool& pythons);

}  // namespace mlrace
