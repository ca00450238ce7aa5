#include <algorithm>

#include "heads/objects.hpp"
#include "quality/class_names.hpp"
#include "quality/f1.hpp"
#include "quality/kinds.hpp"

namespace mlrace {
namespace {

using Boxes = std::vector<Box>;

using heads::kCoordinates;

constexpr double kLeastOverlap = 0.5;

double area_of(const std::array<double, kCoordinates>& corners) {
  const auto [left, top, right, bottom] = corners;
  return std::max(0.0, right - left) * std::max(0.0, bottom - top);
}

// Intersection over union.
double overlap_of(const Box& one, const Box& other) {
  const auto& ours = one.corners;
  const auto& theirs = other.corners;
  const double shared = area_of({std::max(ours[0], theirs[0]), std::max(ours[1], theirs[1]),
                                 std::min(ours[2], theirs[2]), std::min(ours[3], theirs[3])});
  return shared > 0 ? shared / (area_of(ours) + area_of(theirs) - shared) : 0;
}

// Each found box in turn takes the free one of its class that it overlaps most.
stats::Tally match_boxes(const Boxes& found, Boxes free) {
  const std::size_t actual = free.size();
  for (const Box& box : found) {
    const auto overlap = [&](const Box& other) {
      return other.label == box.label ? overlap_of(box, other) : 0;
    };
    const auto best = std::ranges::max_element(free, {}, overlap);
    if (best != free.end() && overlap(*best) >= kLeastOverlap) free.erase(best);
  }
  return f1_tally(actual - free.size(), found.size(), actual);
}

class BoxScorer final : public Scorer {
 public:
  using Scorer::Scorer;

  [[nodiscard]] Prediction read(const Output& output, const Example& /*example*/) const override {
    require_shape(output, 2);
    const auto width = static_cast<std::size_t>(output.shape.back());
    if (width != names_.size() + kCoordinates)
      require_shape(output, 2, names_.size() + 1 + kCoordinates);
    Boxes boxes;
    for (const heads::Detection& found : heads::detections_in(output.values, width, names_.size()))
      boxes.push_back({static_cast<std::int64_t>(found.label), found.corners});
    return boxes;
  }

  [[nodiscard]] Prediction label_of(const Example& example) const override {
    const Strings labels = example.label.value_or(Strings());
    if (example.label_boxes.size() != labels.size() * kCoordinates) {
      throw bad_label(encoding(), example,
                      R"(has no box for each label; write {"category": [...], "bbox": [...]})");
    }
    Boxes boxes;
    for (auto corners = example.label_boxes.begin(); const std::string& label : labels) {
      boxes.push_back(
          {names_.number_of(label, example), {corners[0], corners[1], corners[2], corners[3]}});
      corners += kCoordinates;
    }
    return boxes;
  }

  [[nodiscard]] Metric metric(bool /*has_labels*/) const override { return {"matched_boxes"}; }

  [[nodiscard]] Tallies tally(const Answers& answers, const Answers& truths,
                              bool /*are_labels*/) const override {
    return for_each_pair<Boxes>(answers, truths, match_boxes);
  }

  [[nodiscard]] std::vector<bool> are_same(const Answers& one,
                                           const Answers& other) const override {
    return for_each_pair<Boxes>(one, other, [](const Boxes& ours, const Boxes& theirs) {
      const stats::Tally matched = match_boxes(ours, theirs);
      return matched.part == matched.whole;
    });
  }

  [[nodiscard]] std::string show(const Prediction& answer,
                                 const Example& /*example*/) const override {
    Strings shown;
    for (const Box& box : std::get<Boxes>(answer)) shown.push_back(names_.name_at(box.label));
    return shown.empty() ? "none" : join(shown, " + ");
  }

 private:
  ClassNames names_{encoding()};
};

}  // namespace

std::unique_ptr<Scorer> box_scorer(const Encoding& encoding) {
  return std::make_unique<BoxScorer>(encoding);
}

}  // namespace mlrace
