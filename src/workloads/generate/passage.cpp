#include "workloads/generate/passage.hpp"

#include <algorithm>

namespace mlrace {
namespace {

constexpr std::size_t kWindowTokens = 512;
constexpr std::size_t kLeastWindowTokens = 4;
// The reference's logits for so many take up to 9 GB of disk.
constexpr std::size_t kMostWindows = 32;

struct ReadText {
  Rows rows;
  std::size_t most_tokens = (kMostWindows + 1) * kWindowTokens;

  static inline const char* const op = "read_text";
  static void fields(auto& self, auto&& field) {
    Rows::fields(self.rows, field);
    MLRACE_SOME_FIELDS(most_tokens)
  }
};

struct TokenizedText {
  Tokens tokens;
  Tokens start;
  std::optional<PromptFrame> chat;
  MLRACE_FIELDS(tokens, start, chat)
};

struct Detokenize {
  std::vector<Tokens> tokens;
  MLRACE_REQUEST("detokenize", tokens)
};

TokenizedText own_prose(const Checkpoint& checkpoint, const SetupContext& setup,
                        PythonPool& pythons) {
  const Path prose = setup.paths.data / "prose.txt";
  const Cache::Key key{CacheKind::models,
                       checkpoint.name + ", prose",
                       {checkpoint.identity, read_text_file(prose), MLRACE_VERSION}};
  return setup.cache.remember<TokenizedText>(key, [&](const Path& /*folder*/) {
    setup.progress.stage("Tokenizing for " + checkpoint.name);
    return pythons.ask(checkpoint, ReadText{{.files = {prose}}});
  });
}

void require_in_vocabulary(const Tokens& tokens, const Checkpoint& checkpoint) {
  const std::int64_t size = checkpoint.signature.recipe.vocab_size;
  if (std::ranges::all_of(tokens, [&](std::int64_t token) { return token < size; })) return;
  throw InputError("the tokenizer of {} has more tokens than the model's {}", checkpoint.name,
                   size);
}

void take_prose(Checkpoint& checkpoint, const TokenizedText& prose, const Plan& plan) {
  if (plan.chat && !prose.chat)
    throw InputError("{} has no chat template; drop --chat", checkpoint.name);
  InputRecipe& recipe = checkpoint.signature.recipe;
  recipe.prose = prose.tokens;
  // The user's own texts have their start already.
  if (recipe.texts.empty()) recipe.frame = {prose.start};
  if (plan.chat) recipe.frame = prose.chat.value_or(PromptFrame());
}

std::shared_ptr<Passage> read_texts(Checkpoint& checkpoint, const std::optional<DataFiles>& data,
                                    const SetupContext& setup, PythonPool& pythons) {
  const Plan& plan = setup.plan;
  const TokenizedText prose = own_prose(checkpoint, setup, pythons);
  TokenizedText text = prose;
  if (data && plan.data) {  // The user's data never enters the cache.
    setup.progress.stage(fmt::format("Reading {} for {}", plan.data->name, checkpoint.name));
    text = pythons.ask<TokenizedText>(checkpoint, ReadText{rows_of(*data, plan)});
  }
  require_in_vocabulary(prose.tokens, checkpoint);
  require_in_vocabulary(text.tokens, checkpoint);
  const auto positions =
      static_cast<std::size_t>(checkpoint.signature.max_tokens.value_or(kWindowTokens));
  const std::size_t length =
      std::min({kWindowTokens, positions, text.start.size() + text.tokens.size()});
  if (length < kLeastWindowTokens) {
    throw InputError("a perplexity takes at least {} tokens, and {} gives {}", kLeastWindowTokens,
                     plan.data ? plan.data->name : checkpoint.name, length);
  }
  take_prose(checkpoint, prose, plan);

  auto passage = std::make_shared<Passage>();
  std::vector<Tokens>& windows = passage->windows =
      cut_into_windows(text.tokens, text.start, length);
  passage->use = {.revision = data ? std::optional(data->revision) : std::nullopt,
                  .windows = std::min(windows.size(), kMostWindows),
                  .window_tokens = length,
                  .is_cut_short = data && windows.size() > kMostWindows};
  windows.resize(passage->use.windows);

  passage->scratch = std::make_unique<Scratch>(setup.paths.scratch);
  return passage;
}

}  // namespace

std::span<const std::int64_t> targets_of(const Tokens& window) {
  return std::span(window).subspan(window.size() / 2 + 1);
}

std::vector<Tokens> cut_into_windows(const Tokens& text, const Tokens& start, std::size_t length) {
  Tokens whole = start;
  whole.insert(whole.end(), text.begin(), text.end());
  std::vector<Tokens> windows;
  for (std::span rest(whole); rest.size() >= length; rest = rest.subspan(length)) {
    const auto own = rest.first(length);
    std::ranges::copy(std::span(start).first(std::min(start.size(), length)),
                      windows.emplace_back(own.begin(), own.end()).begin());
  }
  return windows;
}

std::shared_ptr<Passage> read_passage(Checkpoint& checkpoint, const std::optional<DataFiles>& data,
                                      const SetupContext& setup, PythonPool& pythons) {
  const bool is_needed = setup.plan.asks_for_text() || setup.ships;
  const bool is_decoder = checkpoint.signature.family == Family::decoder;
  if (!is_decoder || !checkpoint.has_tokenizer) {
    if (!is_needed) return nullptr;
    throw InputError(
        "{} {}, which {}", checkpoint.name,
        is_decoder ? "has no tokenizer" : "is no decoder-only checkpoint",
        setup.ships ? "a bundle that generates needs" : "--data, --max-drop and --chat need");
  }
  try {
    return read_texts(checkpoint, data, setup, pythons);
  } catch (const InputError& error) {
    if (is_needed) throw;
    setup.progress.note(fmt::format("No perplexity for {}: {}", checkpoint.name, error.what()));
    return nullptr;
  }
}

Strings continuations_of(const std::vector<Tokens>& tokens, const Checkpoint& checkpoint,
                         PythonPool& pythons) {
  return pythons.ask<Texts>(checkpoint, Detokenize{tokens}).texts;
}

}  // namespace mlrace
