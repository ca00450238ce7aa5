#include <algorithm>
#include <cmath>
#include <numeric>

#include "quality/kinds.hpp"

namespace mlrace {
namespace {

constexpr std::size_t kCutoff = 10;

// One query's results, as trec_eval scores them.
struct Searched {
  double ndcg = 0;
  double recall = 0;
  double reciprocal_rank = 0;
  std::size_t first_result = 0;
};

double discounted(int grade, std::size_t rank) {
  return grade / std::log2(static_cast<double>(rank) + 1);
}

// Of equal scores, the earlier ranks higher.
Searched score_query(const Retrieval::Query& query, const std::vector<float>& scores) {
  Searched searched{
      .first_result = static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin())};
  std::vector<int> grades;
  for (const auto& [example, grade] : query.relevant) {
    grades.push_back(grade);
    if (!example) continue;
    const std::size_t own = *example - query.first;
    std::size_t rank = 1;
    for (std::size_t other = 0; other < scores.size(); ++other)
      rank +=
          scores[other] > scores.at(own) || (scores[other] == scores[own] && other < own) ? 1 : 0;
    searched.reciprocal_rank = std::max(searched.reciprocal_rank, 1 / static_cast<double>(rank));
    if (rank > kCutoff) continue;
    searched.ndcg += discounted(grade, rank);
    searched.recall += 1 / static_cast<double>(query.relevant.size());
  }
  std::ranges::sort(grades, std::greater());
  double ideal = 0;
  for (std::size_t rank = 1; rank <= std::min(kCutoff, grades.size()); ++rank)
    ideal += discounted(grades[rank - 1], rank);
  if (ideal > 0) searched.ndcg /= ideal;
  return searched;
}

// An answer is an embedding, or a pair's one score. A tally is a query's.
class RetrievalScorer final : public Scorer {
 public:
  RetrievalScorer(const Encoding& encoding, bool is_embedder)
      : Scorer(encoding),
        retrieval_(encoding.retrieval.value_or(Retrieval())),
        is_embedder_(is_embedder) {}

  [[nodiscard]] Prediction read(const Output& output, const Example& /*example*/) const override {
    require_shape(output, 1);
    const std::vector<double>& values = output.values;
    double norm = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
    if (!is_embedder_ || retrieval_.similarity != "cosine" || norm == 0) norm = 1;
    Vector vector;
    for (const double value : values) vector.push_back(static_cast<float>(value / norm));
    return vector;
  }

  [[nodiscard]] Prediction label_of(const Example& /*example*/) const override { return {}; }

  [[nodiscard]] Metric metric(bool /*has_labels*/) const override { return {"ndcg@10"}; }

  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& /*truths*/,
                              bool /*are_labels*/) const override {
    Tallies tallies;
    for (const Searched& query : search(answers)) tallies.push_back({query.ndcg});
    return tallies;
  }

  [[nodiscard]] std::vector<bool> are_same(const Answers& one,
                                           const Answers& other) const override {
    std::vector<bool> same;
    std::ranges::transform(search(one), search(other), std::back_inserter(same), std::equal_to(),
                           &Searched::first_result, &Searched::first_result);
    return same;
  }

  void amend(Quality& quality, const Answers& answers,
             const Standards& /*standards*/) const override {
    const auto count = static_cast<double>(retrieval_.queries.size());
    double& recall = quality.recall_at_10.emplace(0);
    double& mrr = quality.mrr.emplace(0);
    for (const Searched& query : search(answers)) {
      recall += query.recall / count;
      mrr += query.reciprocal_rank / count;
    }
  }

  // An example alone has no answer to show.
  [[nodiscard]] std::string show(const Prediction& /*answer*/,
                                 const Example& /*example*/) const override {
    return "";
  }

 private:
  using Vector = std::vector<float>;

  [[nodiscard]] float similarity(const Vector& one, const Vector& other) const {
    const auto summed = [&](auto term) {
      return std::transform_reduce(one.begin(), one.end(), other.begin(), 0.0F, std::plus(), term);
    };
    if (retrieval_.similarity == "euclidean")
      return summed([](float a, float b) { return (a - b) * (b - a); });
    if (retrieval_.similarity == "manhattan")
      return summed([](float a, float b) { return -std::abs(a - b); });
    return summed(std::multiplies());
  }

  [[nodiscard]] std::vector<Searched> search(const Answers& answers) const {
    std::vector<Searched> found;
    for (const Retrieval::Query& query : retrieval_.queries) {
      std::vector<float> scores;
      for (const Prediction& answer : std::span(answers).subspan(query.first, query.count)) {
        const auto& own = std::get<Vector>(answer);
        scores.push_back(is_embedder_ ? similarity(std::get<Vector>(answers[found.size()]), own)
                                      : own.front());
      }
      found.push_back(score_query(query, scores));
    }
    return found;
  }

  Retrieval retrieval_;
  bool is_embedder_;
};

}  // namespace

std::unique_ptr<Scorer> retrieval_scorer(const Encoding& encoding, bool is_embedder) {
  return std::make_unique<RetrievalScorer>(encoding, is_embedder);
}

}  // namespace mlrace
