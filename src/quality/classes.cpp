#include <algorithm>

#include "quality/class_names.hpp"
#include "quality/f1.hpp"
#include "quality/kinds.hpp"

namespace mlrace {
namespace {

class ClassScorer : public Scorer {
 public:
  using Scorer::Scorer;

  [[nodiscard]] Prediction read(const Output& output, const Example& /*example*/) const override {
    require_shape(output, 1, names().size());
    return argmax_by_row(output);
  }

  [[nodiscard]] Prediction label_of(const Example& example) const override {
    return Numbers{names().number_of(only_label(encoding(), example), example)};
  }

  [[nodiscard]] Metric metric(bool /*has_labels*/) const override { return {"accuracy"}; }

  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& truths,
                              bool /*are_labels*/) const override {
    return for_each_pair<Numbers>(answers, truths, [](const Numbers& one, const Numbers& other) {
      return stats::Tally{one == other ? 1.0 : 0.0};
    });
  }

  [[nodiscard]] std::string show(const Prediction& answer,
                                 const Example& /*example*/) const override {
    Strings shown;
    for (const std::int64_t number : std::get<Numbers>(answer))
      shown.push_back(names().name_at(number));
    return shown.empty() ? "none" : join(shown, " + ");
  }

 protected:
  [[nodiscard]] const ClassNames& names() const { return names_; }

 private:
  ClassNames names_{encoding()};
};

class MultiLabelScorer final : public ClassScorer {
 public:
  using ClassScorer::ClassScorer;

  // A logit above 0 is a probability above a half.
  [[nodiscard]] Prediction read(const Output& output, const Example& /*example*/) const override {
    require_shape(output, 1, names().size());
    Numbers present;
    for (std::int64_t number = 0; const double logit : output.values) {
      if (logit > 0) present.push_back(number);
      ++number;
    }
    return present;
  }

  [[nodiscard]] Prediction label_of(const Example& example) const override {
    Strings given = example.label.value_or(Strings());
    if (given.size() == 1) given = split(given.front(), ',');
    // A 0 or 1 for every class. With only two classes, this reading comes before their numbers.
    const bool are_flags =
        given.size() == names().size() && std::ranges::all_of(given, [](const std::string& flag) {
          return contains(Strings{"0", "1", "0.0", "1.0"}, flag);
        });
    Numbers present;
    for (std::int64_t position = 0; const std::string& label : given) {
      if (!are_flags) present.push_back(names().number_of(label, example));
      if (are_flags && label.front() == '1') present.push_back(position);
      ++position;
    }
    std::ranges::sort(present);
    present.erase(std::unique(present.begin(), present.end()), present.end());
    return present;
  }

  [[nodiscard]] Metric metric(bool /*has_labels*/) const override { return {"f1"}; }

  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& truths,
                              bool /*are_labels*/) const override {
    return for_each_pair<Numbers>(answers, truths, f1_of_sets<std::int64_t>);
  }
};

}  // namespace

std::unique_ptr<Scorer> class_scorer(const Encoding& encoding) {
  return std::make_unique<ClassScorer>(encoding);
}

std::unique_ptr<Scorer> multi_label_scorer(const Encoding& encoding) {
  return std::make_unique<MultiLabelScorer>(encoding);
}

}  // namespace mlrace
