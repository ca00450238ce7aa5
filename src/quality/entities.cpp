#include <algorithm>

#include "quality/class_names.hpp"
#include "quality/f1.hpp"
#include "quality/kinds.hpp"

namespace mlrace {
namespace {

using Entities = std::vector<Entity>;

Entities sorted_entities(const Strings& tags) {
  Entities entities = heads::entities_in(tags);
  std::ranges::sort(entities);
  return entities;
}

class EntityScorer final : public Scorer {
 public:
  using Scorer::Scorer;

  [[nodiscard]] bool is_by_position() const override { return true; }

  [[nodiscard]] Prediction read(const Output& output, const Example& example) const override {
    require_shape(output, 2, names_.size());
    Entities entities;
    for (heads::ScoredEntity& found :
         heads::find_entities(output.values, encoding().labels, words_of(example)))
      entities.push_back(std::move(found.entity));
    std::ranges::sort(entities);
    return entities;
  }

  [[nodiscard]] Prediction label_of(const Example& example) const override {
    Strings tags = example.label.value_or(Strings());
    if (tags.size() == 1) tags = split(tags.front(), ' ');
    if (tags.size() != example.words.size()) {
      throw bad_label(
          encoding(), example,
          fmt::format("has {} and {}; give each word a tag", count_of(example.words.size(), "word"),
                      count_of(tags.size(), "tag")));
    }
    for (std::string& tag : tags) tag = names_.name_at(names_.number_of(tag, example));
    return sorted_entities(tags);
  }

  [[nodiscard]] Metric metric(bool /*has_labels*/) const override { return {"f1"}; }

  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& truths,
                              bool /*are_labels*/) const override {
    return for_each_pair<Entities>(answers, truths, f1_of_sets<Entity>);
  }

  [[nodiscard]] std::string show(const Prediction& answer, const Example& example) const override {
    Strings shown;
    for (const auto& [type, first, last] : std::get<Entities>(answer)) {
      const std::string text = join(std::span(example.words).subspan(first, last - first + 1), "");
      shown.push_back(fmt::format("{} ({})", trim(text), type));
    }
    return shown.empty() ? "none" : join(shown, " + ");
  }

 private:
  ClassNames names_{encoding()};
};

}  // namespace

std::unique_ptr<Scorer> entity_scorer(const Encoding& encoding) {
  return std::make_unique<EntityScorer>(encoding);
}

}  // namespace mlrace
