#pragma once

#include "support/options.hpp"
#include "tune/tuning.hpp"

namespace mlrace {

constexpr OptionSpec kDraftOption{"draft", "FILE.gguf", "Search",
                                  "Try a smaller model's guesses on the prompts of --inputs"};

/// Throws InputError if --draft names no GGUF file.
std::optional<Path> draft_in(const Options& options);

/// The ways in which the stack can guess tokens ahead, as options to add to the winner's. `draft`
/// is the user's file, if any.
std::vector<StringMap> guesses_for(const Stack& stack, const Contender& winner,
                                   const std::optional<Path>& draft);

/// Has copies of `bundle` answer the prompts in turns, one for each of `guesses` and one without
/// any. Returns the fastest guesses that gain and change no text, or else nothing. The copies are
/// made beside it.
StringMap search_guesses(const Path& bundle, const std::vector<StringMap>& guesses,
                         const Strings& prompts, Tuning& tuning);

}  // namespace mlrace
