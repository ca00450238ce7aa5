#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "domain/pipeline.hpp"
#include "mlrace/bundle.hpp"
#include "workloads/predict/encoded_data.hpp"

namespace mlrace {

/// Holds bundles against the call that the model's own users make, on a sample of the user's
/// examples and on hard ones that are made for the model.
class LibraryJudge {
 public:
  /// Asks the library for its answers. `data` may be null. Throws Error.
  LibraryJudge(const Checkpoint& checkpoint, const Pipeline& rules, const EncodedData* data,
               const SetupContext& setup);

  /// Such as "SentenceTransformer.encode". It is empty for a model that has no library.
  [[nodiscard]] const std::string& name() const { return verdicts_.library; }
  [[nodiscard]] std::size_t count_hard() const;

  // These two throw Failure, which names the example.

  /// The bundle must give the model the tensors that the library does.
  void check_inputs(const Bundle& bundle) const;
  /// One in fp32 must also give the library's answers and scores.
  void check_answers(const Bundle& bundle) const;

  /// The library's time over the bundle's, from raw input to answer, in alternating turns.
  Estimate race(const Bundle& bundle, int threads);

 private:
  /// A raw example, and what the library has made of it.
  struct Case {
    std::string name;
    Strings texts;
    std::optional<Path> arrays;
    Strings array_names;
    std::optional<std::string> prompt;
    bool is_hard = false;
    Json answer;
    std::vector<Path> windows;
    MLRACE_FIELDS(name, texts, arrays, array_names, prompt, is_hard, answer, windows)

    [[nodiscard]] Bundle::Example example() const;
  };

  struct Request {
    std::string op;
    Medium reads = Medium::text;
    AnswerKind answer = AnswerKind::one_class;
    Strings labels;
    std::optional<int> max_tokens;
    std::optional<std::string> prompt_name;
    int batch = 1;
    int threads = 1;
    Path output;
    Strings hard_texts;
    std::vector<Case> examples;
    MLRACE_FIELDS(reads, answer, labels, max_tokens, prompt_name, batch, threads, output,
                  hard_texts, examples)
  };

  struct Verdicts {
    std::string library;
    std::vector<Case> cases;
    MLRACE_FIELDS(library, cases)
  };

  [[nodiscard]] std::vector<Case> sample_of(const EncodedData& data) const;
  [[nodiscard]] bool reads_media() const;
  void check_window(const Case& one, std::size_t index,
                    const std::map<std::string, Bundle::Array>& inputs) const;

  const SetupContext& setup_;
  Path model_dir_;
  Scratch scratch_;
  PythonPool pythons_;
  Path python_;
  Request request_;
  Verdicts verdicts_;
};

}  // namespace mlrace
