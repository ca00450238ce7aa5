#pragma once

#include <array>
#include <optional>

#include "domain/head.hpp"
#include "mlrace/bundle.hpp"
#include "mlrace/worker.hpp"

namespace mlrace::bundle {

/// A special token, or the place of the first or second text, in what a model is given.
struct Piece {
  std::optional<std::int64_t> token;
  std::size_t text = 0;
  std::int64_t type = 0;
};

/// How the tokens of one text or two become a model's inputs.
struct TextRules {
  std::vector<Piece> single;
  std::vector<Piece> pair;  ///< Empty if the model reads no pairs.
  std::size_t max_tokens = 0;
  bool cuts_second = false;  ///< Else the longer of a pair is cut first.
  std::string prompt;
  std::string word_pattern;  ///< For an answer in the example's own words. RE2 reads it.
  std::int64_t pad_token = 0;
  bool pads_left = false;
};

using ImageSize = std::array<std::int64_t, 2>;  ///< The height and the width.

/// The size at which a model sees an image.
struct ImageRules {
  std::optional<ImageSize> size;
  std::optional<std::int64_t> shortest_edge;  ///< In place of `size`, it keeps the aspect.
  std::optional<std::int64_t> longest_edge;
  bool is_bicubic = false;  ///< Else it is bilinear.
  std::optional<ImageSize> crop;
  bool crop_rounds = false;  ///< Whether half of an odd margin rounds to even. Else it rounds down.
};

/// The lengths of sound that a model hears, in samples.
struct SoundRules {
  int rate = 0;
  std::size_t least = 0;
  std::optional<std::size_t> most;  ///< The rest is cut off.
};

/// What goes on before and after a whole model's graph: pipeline.json in docs/bundles.md.
struct Pipeline {
  Bundle::Medium medium = Bundle::Medium::text;
  AnswerKind answer = AnswerKind::one_class;
  Strings labels;  ///< The classes' names, or for CTC the text of each token.
  bool pads_exactly = false;
  std::size_t batch = 1;
  /// For a graph that is compiled for each shape: the rows, and the lengths of tokens, it has.
  std::optional<std::size_t> rows;
  std::vector<std::int64_t> lengths;

  Path runtime;  ///< OpenVINO's, for the two graphs below.
  Path extension;
  Path encoder;
  Path decoder;
  TextRules text;
  ImageRules image;
  SoundRules sound;

  /// Loads `encoder` or `decoder`.
  [[nodiscard]] std::unique_ptr<worker::Runtime> load(const Path& graph) const;
};

/// `file` is within the bundle's `folder`.
Pipeline read_pipeline(const Path& folder, const Path& file);

}  // namespace mlrace::bundle
