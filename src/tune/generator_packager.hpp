#pragma once

#include "tune/packager.hpp"

namespace mlrace {

/// A language model with its tokenizer, which continues prompts.
std::unique_ptr<Packager> make_generator_packager();

}  // namespace mlrace
