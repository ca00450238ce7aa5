#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "race/interfaces.hpp"
#include "support/progress.hpp"
#include "workloads/predict/case_data.hpp"

namespace mlrace {

/// What the races on the user's data have found out in one shape, for later cases and stages.
struct DataGrades {
  std::optional<Answers> reference;
  std::map<std::string, Quality> grades;  ///< By device, precision and contender.
};

/// Has each contender answer all of a case's examples, batch by batch, and grades it.
///
/// The answers that changed are shown as notes, so that the user's data is never stored.
class DataGrader final : public Grader {
 public:
  /// `known` keeps the reference's answers and the grades, so that none is measured twice.
  DataGrader(const CaseData& data, DataGrades& known, const Case& spec, std::size_t candidates,
             bool grades_fp32, Detokenizer detokenize, Path scratch, Progress& progress);

  void examine(const std::string& contender, Runner& runner) override;
  std::optional<Quality> grade(const std::string& contender, bool may_be_reference,
                               Runner* reference) override;
  [[nodiscard]] bool grades_fp32() const override { return grades_fp32_; }

 private:
  [[nodiscard]] Answers answers_of(const std::string& name, Runner& runner) const;
  void add_answers(Answers& answers, std::size_t batch_index, Runner& runner) const;
  void ask_reference(Runner& runner);
  void show_changes(const std::string& contender, const Quality& quality,
                    const Answers& reference) const;

  const CaseData& data_;
  const Scorer* scorer_;
  std::optional<Answers>& reference_;
  std::map<std::string, Quality>& grades_;
  std::string key_;  // What a contender's name follows, among the grades.
  std::size_t candidates_;
  bool grades_fp32_;
  Detokenizer detokenize_;
  Path scratch_;
  Progress& progress_;
  Answers latest_;
  bool has_asked_reference_ = false;
};

}  // namespace mlrace
