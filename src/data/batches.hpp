#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "data/dataset.hpp"

namespace mlrace {

/// How far a batch of tokens is padded.
enum class Padding {
  longest,  ///< To its longest example.
  buckets,  ///< On to a power of two, for a stack that compiles anew for each shape.
};

/// The examples in a file of inputs.
struct Batch {
  std::vector<Example> examples;  ///< The file repeats them to fill a last batch that is short.
  std::int64_t length = 0;        ///< That of each, with its padding.
};

/// The length to which a batch with a `longest` example is padded under Padding::buckets.
std::int64_t bucket_for(std::int64_t longest, std::optional<std::int64_t> most_tokens);

/// Cuts a run of examples into batches, in the data's own order.
class Batches {
 public:
  struct Layout {
    std::size_t first = 0;
    std::size_t examples = 0;
    std::size_t rows = 1;
    std::optional<std::int64_t> length;       ///< For all, if the case fixes it.
    std::optional<std::int64_t> most_tokens;  ///< No bucket is longer.
  };

  Batches(const Dataset& dataset, const Layout& layout) : dataset_(dataset), layout_(layout) {}

  [[nodiscard]] std::size_t size() const { return (layout_.examples - 1) / layout_.rows + 1; }

  /// Writes one as a safetensors file. Throws Error.
  [[nodiscard]] Batch write(std::size_t index, Padding padding, const Path& file) const;

  /// The same for any examples that fit into one.
  [[nodiscard]] Batch write(std::vector<Example> examples, Padding padding, const Path& file) const;

  /// Up to `count` of them that have the data's mix of sizes: one from each equal share of the
  /// batches, when those are sorted by size.
  [[nodiscard]] std::vector<std::size_t> sample(std::size_t count, std::uint64_t seed) const;

 private:
  [[nodiscard]] std::size_t rows_in(std::size_t index) const;
  [[nodiscard]] std::int64_t padded(std::int64_t longest, Padding padding) const;

  const Dataset& dataset_;
  Layout layout_;
};

}  // namespace mlrace
