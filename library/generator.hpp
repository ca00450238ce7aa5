#pragma once

#include <mutex>

#include "common/decoder.hpp"
#include "domain/pipeline.hpp"
#include "graphs.hpp"
#include "mlrace/bundle.hpp"
#include "prompt_encoder.hpp"
#include "shared_graph.hpp"

namespace mlrace::bundle {

/// Takes a prompt through a language model, and gives its text as it comes.
class Generator {
 public:
  Generator(GenerationRules rules, const Graphs& graphs);

  /// Throws Error.
  Bundle::Continuation generate(std::string_view prompt, const Bundle::TextSink& on_text,
                                std::optional<std::size_t> new_tokens) const;

 private:
  [[nodiscard]] std::vector<std::int64_t> tokenize(std::string_view prompt) const;
  [[nodiscard]] std::int64_t choose(std::span<const float> logits,
                                    const Bundle::Continuation& made) const;
  void make_room(std::size_t prompt, std::size_t added) const;

  GenerationRules rules_;
  SharedGraph tokenizer_;
  SharedGraph detokenizer_;
  mutable std::mutex mutex_;
  std::unique_ptr<worker::Decoder> decoder_;
  mutable worker::Decoder::Capacity capacity_{1, 0, 0};
};

}  // namespace mlrace::bundle
