#include "workloads/serve/served_prompts.hpp"

#include <algorithm>

#include "models/tokenize.hpp"
#include "tasks/limits.hpp"

namespace mlrace {
namespace {

struct ReadPrompts : Rows {
  static inline const char* const op = "read_prompts";
};

struct CountTokens {
  Strings texts;
  MLRACE_REQUEST("count_tokens", texts)
};

struct AskReference {
  std::string op;
  Strings prompts;
  bool chat = false;
  int new_tokens = AnswerCheck::kTokens;
  Strings queries;
  MLRACE_FIELDS(prompts, queries, chat, new_tokens)
};

// Plain prose, since on made-up text a model has many near-ties.
Strings prompts_to_check(const std::vector<PromptSource::Word>& prose) {
  constexpr std::size_t kPrompts = 4;
  constexpr std::size_t kWords = 12;
  Strings prompts(kPrompts);
  for (std::size_t index = 0; index < kPrompts; ++index) {
    for (const auto& word : std::span(prose).subspan(index * prose.size() / kPrompts, kWords))
      prompts[index] += word.text;
    prompts[index].erase(0, 1);
  }
  return prompts;
}

Strings users_prompts(const DataSource& source, const DataFiles& files, const Path& python,
                      const SetupContext& setup, PythonPool& pythons) {
  setup.progress.stage("Reading " + source.name);
  const Json reply = pythons.ask(python, ReadPrompts{rows_of(files, setup.plan)});
  auto texts = reply.at("texts").get<Strings>();
  if (texts.empty()) throw InputError("{} holds no text to use as a prompt", source.name);
  if (reply.at("is_cut_short").get<bool>())
    setup.progress.note(fmt::format("Only a sample of {} from {} is used",
                                    count_of(texts.size(), "prompt"), source.name));
  return texts;
}

void count_lengths(PromptSource& source, const Checkpoint& checkpoint, PythonPool& pythons) {
  Strings texts;
  for (const auto& word : source.prose) texts.push_back(word.text);
  texts.insert(texts.end(), source.texts.begin(), source.texts.end());
  const std::vector<int> counts = count_tokens_in(texts, checkpoint, pythons);
  for (std::size_t index = 0; index < source.prose.size(); ++index)
    source.prose[index].tokens = counts.at(index);
  if (!source.texts.empty())
    source.longest_text = std::ranges::max(std::span(counts).subspan(source.prose.size()));
  const auto framed = pythons.ask<Tokenized>(checkpoint, Tokenize{{texts.front()}});
  source.added_tokens = static_cast<int>(framed.tokens.at(0).size()) - counts.front();
}

std::vector<ExpectedAnswer> reference_answers(const Strings& prompts, Asked asked,
                                              const Checkpoint& checkpoint,
                                              const SetupContext& setup, PythonPool& pythons) {
  AskReference request{"complete_greedily", prompts, asked == Asked::chat};
  if (asked == Asked::embeddings) request.op = "embed";
  if (asked == Asked::rerank || asked == Asked::predict) request.op = "score_texts";
  if (asked == Asked::rerank)
    std::ranges::transform(prompts, std::back_inserter(request.queries), query_for);
  const Cache::Key key{CacheKind::models,
                       checkpoint.name + ", answers",
                       {checkpoint.identity, dump_json(message_of(request)), MLRACE_VERSION}};
  return setup.cache.remember<std::vector<ExpectedAnswer>>(
      key, [&](const Path& /*folder*/) -> Json {
        setup.progress.stage("Asking the reference for its answers");
        return pythons.ask(checkpoint, request).at("answers");
      });
}

}  // namespace

Asked asked_in(const Case& spec, bool chats) {
  if (spec.new_tokens) return chats ? Asked::chat : Asked::completions;
  if (!spec.load.scoring) return Asked::embeddings;
  return spec.load.scoring == Scoring::rerank ? Asked::rerank : Asked::predict;
}

std::shared_ptr<const ServedPrompts> prepare_prompts(const std::optional<Checkpoint>& checkpoint,
                                                     const std::optional<DataFiles>& data,
                                                     const SetupContext& setup,
                                                     PythonPool& pythons) {
  auto prompts = std::make_shared<ServedPrompts>();
  PromptSource& source = prompts->source;
  source.prose = words_of(read_text_file(setup.paths.data / "prose.txt"));
  prompts->checked = prompts_to_check(source.prose);
  if (checkpoint && !checkpoint->signature.graph) {
    if (!checkpoint->has_tokenizer)
      throw InputError("{} has no tokenizer, and a server takes text; give a model that has one",
                       checkpoint->name);
    prompts->has_tokenizer = true;
  }

  if (data && setup.plan.data) {
    const auto own = checkpoint ? checkpoint->reference_needs : std::nullopt;
    const Path python = pythons.for_job(own.value_or(setup.catalogue.needs_of("hub")),
                                        checkpoint ? checkpoint->name : "");
    source.texts = users_prompts(*setup.plan.data, *data, python, setup, pythons);
    // No token is shorter than a byte, and most are four.
    for (const std::string& text : source.texts)
      source.longest_text = std::max(source.longest_text, static_cast<int>(text.size()));
  }
  if (!checkpoint || !prompts->has_tokenizer) {
    constexpr int kMostTokensAWord = 2;
    source.slack = kMostTokensAWord;
    return prompts;
  }
  count_lengths(source, *checkpoint, pythons);
  // Now, so that a cluster's jobs find them in the cache.
  for (const Case& spec : setup.plan.cases_of(checkpoint->name)) {
    if (spec.load.is_set())
      expected_answers(*prompts, checkpoint, asked_in(spec, setup.plan.rules.chat_endpoint), setup,
                       pythons);
  }
  return prompts;
}

const std::vector<ExpectedAnswer>& expected_answers(const ServedPrompts& prompts,
                                                    const std::optional<Checkpoint>& checkpoint,
                                                    Asked asked, const SetupContext& setup,
                                                    PythonPool& pythons) {
  const auto [entry, is_new] = prompts.expected.try_emplace(asked);
  if (!is_new || !checkpoint || !prompts.has_tokenizer) return entry->second;
  try {
    if (const auto failure = why_too_large(checkpoint->signature, {}, setup.host_memory))
      throw Failure(*failure);
    entry->second = reference_answers(prompts.checked, asked, *checkpoint, setup, pythons);
  } catch (const Failure& failure) {
    setup.progress.note(
        fmt::format("The servers are checked only against each other: {}", failure.what()));
  }
  return entry->second;
}

std::vector<int> count_tokens_in(const Strings& texts, const Checkpoint& checkpoint,
                                 PythonPool& pythons) {
  return pythons.ask(checkpoint, CountTokens{texts}).at("counts");
}

}  // namespace mlrace
