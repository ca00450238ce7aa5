#include "workloads/generate/passage_grader.hpp"

#include <array>
#include <utility>

#include "domain/failure.hpp"
#include "process/signals.hpp"
#include "quality/perplexity.hpp"

namespace mlrace {
namespace {

std::vector<char> logits_in(const Path& path) {
  TensorFile file(path);
  const auto found = file.tensors().find("logits");
  if (found == file.tensors().end() || found->second.dtype != "F32")
    throw Error("it gave no logits in fp32 for the text");
  return file.bytes(found->second);
}

std::span<const float> as_floats(const std::vector<char>& bytes) {
  return {reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)};
}

Tokens first_row_of(const Output& tokens) {
  const auto row =
      std::span(tokens.values)
          .first(tokens.shape.empty()
                     ? 0
                     : std::min<std::size_t>(tokens.values.size(),
                                             static_cast<std::size_t>(tokens.shape.back())));
  return {row.begin(), row.end()};
}

}  // namespace

PassageGrader::PassageGrader(Passage& passage, const Case& spec, std::size_t candidates,
                             Progress& progress)
    : passage_(passage),
      key_(fmt::format("{} {} ", spec.device.name(), spec.precision.name())),
      candidates_(candidates),
      progress_(progress) {}

void PassageGrader::examine(const std::string& contender, Runner& runner) {
  latest_.clear();
  if (passage_.grades.contains(key_ + contender)) return;
  try {
    latest_ = logits_of(contender, runner, "latest");
  } catch (const Failure& failure) {
    if (failure.status() != Status::unsupported) throw;
    progress_.note(fmt::format("No perplexity for {}: {}", contender, failure.what()));
  }
}

std::vector<Path> PassageGrader::logits_of(const std::string& name, Runner& runner,
                                           std::string_view stem) const {
  const Path& folder = passage_.scratch->folder();
  const Path inputs = folder / "window.safetensors";
  std::vector<Path> files;
  for (const Tokens& window : passage_.windows) {
    throw_if_interrupted();
    progress_.detail(
        fmt::format("{} reads window {} of {}", name, files.size() + 1, passage_.windows.size()));
    const Path& outputs =
        files.emplace_back(folder / fmt::format("{}-{}.safetensors", stem, files.size()));
    // New files, since some file systems flush one that is written over.
    for (const Path& file : {inputs, outputs}) std::filesystem::remove(file);
    const auto fed = std::span(window).first(window.size() - 1);
    write_tensors(inputs, std::array{TensorSpan{
                              "input_ids", "I64", {1, std::ssize(fed)}, std::as_bytes(fed)}});
    runner.score(inputs, targets_of(window).size(), outputs);
  }
  return files;
}

void PassageGrader::ask_reference(Runner& runner) {
  if (std::exchange(has_asked_reference_, true)) return;
  try {
    if (!runner.is_running()) runner.start();
    passage_.reference_logits = logits_of("the reference", runner, "reference");
  } catch (const Failure& failure) {
    runner.stop();
    progress_.note(fmt::format("The reference gives no perplexity: {}", failure.what()));
  }
}

Quality PassageGrader::compare() const try {
  const std::vector<Path>& reference = passage_.reference_logits;
  std::vector<TokenScore> scores;
  for (std::size_t index = 0; index < latest_.size(); ++index) {
    const std::vector<char> ours = logits_in(latest_[index]);
    const std::vector<char> theirs =
        reference.empty() ? std::vector<char>() : logits_in(reference[index]);
    std::ranges::copy(
        score_tokens(targets_of(passage_.windows[index]), as_floats(ours), as_floats(theirs)),
        std::back_inserter(scores));
  }
  return perplexity_of(scores, !reference.empty(), candidates_);
} catch (const Error& error) {
  throw Failure(Status::wrong_output, "{}", error.what());
}

std::optional<Quality> PassageGrader::grade(const std::string& contender, bool may_be_reference,
                                            Runner* reference) {
  const std::string key = key_ + contender;
  if (const auto found = passage_.grades.find(key); found != passage_.grades.end())
    return found->second;
  if (latest_.empty()) return std::nullopt;
  if (passage_.reference_logits.empty() && may_be_reference) {
    for (Path& file : latest_) {
      const Path kept = file.string() + ".reference";
      std::filesystem::rename(std::exchange(file, kept), kept);
    }
    passage_.reference_logits = latest_;
  }
  if (passage_.reference_logits.empty() && reference != nullptr) ask_reference(*reference);
  return passage_.grades[key] = compare();
}

void PassageGrader::see_outputs(const std::string& contender, const Path& outputs) {
  try {
    generated_.try_emplace(contender, first_row_of(read_main_output(outputs, "tokens")));
  } catch (const Error&) {
    generated_.erase(contender);  // The check of its outputs names the fault.
  }
}

void PassageGrader::add_samples(CaseResult& outcome, const Path& inputs,
                                const Detokenizer& detokenize) const {
  constexpr std::size_t kPromptTokensShown = 16;
  if (generated_.empty() || !outcome.passage) return;
  const Tokens prompt = first_row_of(read_main_output(inputs, "input_ids"));
  const auto end = std::span(prompt).last(std::min(prompt.size(), kPromptTokensShown));
  std::vector<Tokens> tokens{{end.begin(), end.end()}};
  for (const auto& [name, own] : generated_) tokens.push_back(own);
  const Strings texts = detokenize(tokens);

  if (!outcome.texts) outcome.passage->prompt_end = texts.front();
  for (Result& result : outcome.results) {
    const auto found = generated_.find(result.name);
    if (found == generated_.end()) continue;
    const std::string& text =
        texts.at(1 + static_cast<std::size_t>(std::distance(generated_.begin(), found)));
    if (outcome.texts) {
      progress_.note(fmt::format(R"({} goes on: "{}")", result.name, printable(text)));
    } else {
      result.generated.sample = text;
    }
  }
}

}  // namespace mlrace
