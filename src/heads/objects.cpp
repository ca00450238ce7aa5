#include "heads/objects.hpp"

#include <algorithm>
#include <functional>

#include "heads/probability.hpp"

namespace mlrace::heads {

std::vector<Detection> detections_in(std::span<const double> rows, std::size_t width,
                                     std::size_t classes) {
  constexpr double kLeastProbability = 0.5;  // As in transformers' pipeline.
  std::vector<Detection> found;
  for (; rows.size() >= width; rows = rows.subspan(width)) {
    const auto logits = rows.first(width - kCoordinates);
    const auto best = std::ranges::max_element(logits.first(classes));
    // DETR has a last class for "no object", and a softmax. Later models have a sigmoid for each.
    const double probability = logits.size() == classes ? sigmoid(*best) : softmax(*best, logits);
    if (probability <= kLeastProbability) continue;
    const auto box = rows.subspan(logits.size());
    found.push_back(
        {static_cast<std::size_t>(best - logits.begin()),
         probability,
         {box[0] - box[2] / 2, box[1] - box[3] / 2, box[0] + box[2] / 2, box[1] + box[3] / 2}});
  }
  std::ranges::stable_sort(found, std::greater(), &Detection::probability);
  return found;
}

}  // namespace mlrace::heads
