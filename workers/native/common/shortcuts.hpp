#pragma once

#include "common/decoder.hpp"

namespace mlrace::worker {

/// The ways in which a decoder of one row may save passes through its model.
struct Shortcuts {
  bool reuses = false;    ///< What it has read of an earlier prompt's beginning, in `resume`.
  bool looks_up = false;  ///< It guesses that the text goes on as where its end occurred before.
  std::unique_ptr<Decoder> draft;  ///< A smaller model of the same tokens, which guesses otherwise.
};

/// A decoder that gives the logits of `decoder`, up to rounding. Guessed tokens are read in one
/// pass with the chosen one, and each guess that is then chosen needs no pass of its own.
std::unique_ptr<Decoder> with_shortcuts(std::unique_ptr<Decoder> decoder, Shortcuts shortcuts);

}  // namespace mlrace::worker
