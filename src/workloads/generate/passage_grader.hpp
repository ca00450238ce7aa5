#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "quality/scorer.hpp"
#include "race/interfaces.hpp"
#include "workloads/generate/passage.hpp"

namespace mlrace {

/// Has each contender score the passage, and keeps what it generated as its sample.
class PassageGrader final : public Grader {
 public:
  /// A grade holds for all the shapes of a case, so none is measured twice.
  PassageGrader(Passage& passage, const Case& spec, std::size_t candidates, Progress& progress);

  void examine(const std::string& contender, Runner& runner) override;
  std::optional<Quality> grade(const std::string& contender, bool may_be_reference,
                               Runner* reference) override;
  [[nodiscard]] bool grades_users_code() const override { return false; }
  void see_outputs(const std::string& contender, const Path& outputs) override;

  /// Gives each result the text of its first row, and the case the end of that row's prompt in the
  /// file `inputs`. What continues the user's own texts is only shown, so that it is never stored.
  void add_samples(CaseResult& outcome, const Path& inputs, const Detokenizer& detokenize) const;

 private:
  [[nodiscard]] std::vector<Path> logits_of(const std::string& name, Runner& runner,
                                            std::string_view stem) const;
  void ask_reference(Runner& runner);
  [[nodiscard]] Quality compare() const;

  Passage& passage_;
  std::string key_;  // What a contender's name follows, among the passage's grades.
  std::size_t candidates_;
  Progress& progress_;
  std::vector<Path> latest_;
  std::map<std::string, Tokens> generated_;
  bool has_asked_reference_ = false;
};

}  // namespace mlrace
