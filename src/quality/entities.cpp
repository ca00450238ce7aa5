#include <algorithm>

#include "quality/class_names.hpp"
#include "quality/f1.hpp"
#include "quality/kinds.hpp"

namespace mlrace {
namespace {

using Entities = std::vector<Entity>;

// Reads the schemes BIO, BIOES and BILOU. A tag of none, such as a part of speech, is one word's.
Entities entities_in(const Strings& tags) {
  Entities entities;
  bool is_open = false;
  for (std::size_t word = 0; word < tags.size(); ++word) {
    const std::string& tag = tags[word];
    if (tag == "O") {
      is_open = false;
      continue;
    }
    const bool has_mark =
        tag.size() > 2 && tag[1] == '-' && contains(std::string("BIESLU"), tag[0]);
    const char mark = has_mark ? tag[0] : 'S';
    const std::string type = has_mark ? tag.substr(2) : tag;
    if (is_open && contains(std::string("IEL"), mark) && entities.back().type == type) {
      entities.back().last = word;
    } else {
      entities.push_back({type, word, word});
    }
    is_open = mark == 'B' || mark == 'I';
  }
  std::ranges::sort(entities);
  return entities;
}

class EntityScorer final : public Scorer {
 public:
  using Scorer::Scorer;

  [[nodiscard]] bool is_by_position() const override { return true; }

  // A word has the tag of its first token, which is the one that such models are trained on.
  [[nodiscard]] Prediction read(const Output& output, const Example& example) const override {
    require_shape(output, 2, names_.size());
    const Numbers best = argmax_by_row(output);
    Strings tags(example.words.size(), "O");
    for (std::size_t token = std::min(best.size(), example.word_of_token.size()); token-- > 0;) {
      if (const int word = example.word_of_token[token]; word >= 0)
        tags.at(static_cast<std::size_t>(word)) = names_.name_at(best[token]);
    }
    return entities_in(tags);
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
    return entities_in(tags);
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
