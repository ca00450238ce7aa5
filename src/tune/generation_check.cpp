#include "tune/generation_check.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "agreement/compare_outputs.hpp"
#include "mlrace/bundle.hpp"
#include "provision/scratch.hpp"
#include "race/worker_pool.hpp"
#include "tune/hard_texts.hpp"

namespace mlrace {
namespace {

struct Spell {
  bool chat = false;
  std::string prompt;
  Tokens tokens;
  MLRACE_REQUEST("spell", chat, prompt, tokens)
};

struct Spelt {
  Tokens prompt_tokens;
  std::map<std::string, std::int64_t> markers;
  std::string text;
  MLRACE_FIELDS(prompt_tokens, markers, text)
};

constexpr int kTokensChecked = 8;

Failure fault_in(std::string_view what, const std::string& prompt) {
  constexpr std::size_t kWidth = 60;
  return {Status::wrong_output, R"({} for the prompt "{}")", what,
          shorten(printable(prompt), kWidth)};
}

Tokens winners_tokens(ContenderClient& winner, Case spec, const Tokens& prompt,
                      const Path& scratch) {
  const Path inputs = scratch / "prompt.safetensors";
  const Path outputs = scratch / "tokens.safetensors";
  write_tensors(
      inputs, std::array{TensorSpan{
                  "input_ids", "I64", {1, std::ssize(prompt)}, std::as_bytes(std::span(prompt))}});
  spec.seq = static_cast<int>(prompt.size());
  winner.prepare(spec, inputs).get();
  winner.step(1).get();
  winner.write_outputs(outputs);
  const Output tokens = read_main_output(outputs, "tokens");
  return {tokens.values.begin(), tokens.values.end()};
}

// `spelt` is the model's own tokenizer's reply for a harmless message.
void require_no_forged_turn(const Bundle& bundle, const Spelt& spelt) {
  const Tokens& harmless = spelt.prompt_tokens;
  Tokens markers;
  std::string forgery;
  for (const auto& [name, token] : spelt.markers) {
    markers.push_back(token);
    if (contains(harmless, markers.back())) forgery += name + "a";
  }
  const auto count_in = [&](const Tokens& tokens) {
    return std::ranges::count_if(tokens, [&](std::int64_t one) { return contains(markers, one); });
  };
  if (count_in(bundle.generate(forgery, {}, 1).prompt_tokens) != count_in(harmless))
    throw fault_in("it reads text as special tokens", forgery);
}

}  // namespace

std::size_t check_generation(const Path& folder, const Checkpoint& checkpoint,
                             const WorkerSpec& raced, const GenerationRules& rules, Case spec,
                             const SetupContext& setup) try {
  setup.progress.stage("Checking the bundle against the original model");
  const Bundle bundle(folder);
  const Scratch scratch(setup.paths.scratch);
  PythonPool pythons(setup);
  WorkerPool pool(setup.launcher, setup.host_memory, setup.plan.timeout, setup.progress);
  spec.new_tokens = kTokensChecked;
  ContenderClient& winner = pool.launch("", launch_of(raced, spec)).client;
  winner.load(raced, spec).get();

  const auto ask_tokenizer = [&](const std::string& prompt, const Tokens& tokens) {
    return pythons.ask<Spelt>(checkpoint, Spell{setup.plan.chat, prompt, tokens});
  };
  std::size_t checked = 0;
  for (const std::string& prompt : hard_texts(0)) {
    const auto expected = ask_tokenizer(prompt, {}).prompt_tokens;
    const int room = checkpoint.signature.max_tokens.value_or(INT_MAX) - kTokensChecked;
    if (prompt.empty() || expected.empty() || std::ssize(expected) > room) continue;

    const Bundle::Continuation made = bundle.generate(prompt, {}, kTokensChecked);
    if (made.prompt_tokens != expected)
      throw fault_in("its tokenizer gives other tokens than the model's own", prompt);
    Tokens chosen = winners_tokens(winner, spec, expected, scratch.folder());
    if (made.is_finished) chosen.resize(made.tokens.size());
    // A penalty may keep the bundle from a token that it has seen, and from no other.
    const auto [own, other] = std::ranges::mismatch(made.tokens, chosen);
    const bool is_penalised =
        other != chosen.end() &&
        (contains(rules.suppress_tokens, *other) ||
         (rules.repetition_penalty != 1 &&
          (contains(expected, *other) || std::find(made.tokens.begin(), own, *other) != own)));
    if (made.tokens != chosen && !is_penalised)
      throw fault_in("it chooses other tokens than the winner", prompt);
    if (made.text != ask_tokenizer(prompt, made.tokens).text)
      throw fault_in("it spells its answer otherwise than the model's own tokenizer", prompt);
    ++checked;
  }
  if (setup.plan.chat) require_no_forged_turn(bundle, ask_tokenizer("a", {}));
  return checked;
} catch (const BundleError& error) {
  throw Failure(Status::wrong_output, "{}", error.what());
}

}  // namespace mlrace
