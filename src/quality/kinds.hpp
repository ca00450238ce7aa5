#pragma once

#include <memory>

#include "quality/scorer.hpp"

namespace mlrace {

// One Scorer for each kind of answer. docs/data.md defines their metrics.

std::unique_ptr<Scorer> class_scorer(const Encoding& encoding);
std::unique_ptr<Scorer> multi_label_scorer(const Encoding& encoding);
std::unique_ptr<Scorer> rank_scorer(const Encoding& encoding, std::size_t scores);
std::unique_ptr<Scorer> retrieval_scorer(const Encoding& encoding, bool is_embedder);
std::unique_ptr<Scorer> entity_scorer(const Encoding& encoding);
std::unique_ptr<Scorer> span_scorer(const Encoding& encoding);
std::unique_ptr<Scorer> neighbour_scorer(const Encoding& encoding);
std::unique_ptr<Scorer> box_scorer(const Encoding& encoding);
std::unique_ptr<Scorer> ctc_scorer(const Encoding& encoding);
std::unique_ptr<Scorer> generated_text_scorer(const Encoding& encoding);

}  // namespace mlrace
