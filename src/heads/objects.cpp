#include "heads/objects.hpp"

#include <algorithm>
#include <functional>

#include "heads/probability.hpp"

namespace mlrace::heads {

std::vector<Detection> detections_in(std::span<const double> rows, std::size_t width,
                                     std::size_t classes, bool takes_each_class) {
  constexpr double kLeastProbability = 0.5;  // As in transformers' pipeline.
  const std::size_t queries = rows.size() / width;
  std::vector<Detection> found;
  for (; rows.size() >= width; rows = rows.subspan(width)) {
    const auto logits = rows.first(width - kCoordinates);
    const auto box = rows.subspan(logits.size());
    const double best = std::ranges::max(logits.first(classes));
    // DETR has a last class for "no object", and a softmax. Later models have a sigmoid for each.
    const bool has_sigmoids = logits.size() == classes;
    for (std::size_t label = 0; label < classes; ++label) {
      if (logits[label] < best && !(has_sigmoids && takes_each_class)) continue;
      const double probability = has_sigmoids ? sigmoid(logits[label]) : softmax(best, logits);
      if (probability <= kLeastProbability) continue;
      found.push_back(
          {label,
           probability,
           {box[0] - box[2] / 2, box[1] - box[3] / 2, box[0] + box[2] / 2, box[1] + box[3] / 2}});
    }
  }
  std::ranges::stable_sort(found, std::greater(), &Detection::probability);
  found.resize(std::min(found.size(), queries));
  return found;
}

}  // namespace mlrace::heads
