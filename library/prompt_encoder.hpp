#pragma once

#include <map>
#include <string>
#include <vector>

#include "shared_graph.hpp"

namespace mlrace::bundle {

/// A chat template around one message.
struct ChatFrame {
  std::string before;
  std::string after;
  bool trims = false;  ///< Whether the template drops the spaces around a message.
  /// The tokens that give a chat its structure, by their names.
  std::map<std::string, std::int64_t> markers;
};

/// The tokens of a message in its frame. A marker's name within the message stays text, so that no
/// caller can end the user's turn and forge another. Throws Error.
std::vector<std::int64_t> encode_prompt(std::string_view message, const ChatFrame& frame,
                                        const SharedGraph& tokenizer);

}  // namespace mlrace::bundle
