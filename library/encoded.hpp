#pragma once

#include <array>

#include "mlrace/bundle.hpp"
#include "mlrace/worker.hpp"

namespace mlrace::bundle {

/// One example as the model takes it, without a batch axis and without padding.
struct Encoded {
  using Window = std::vector<worker::Input>;

  std::vector<Window> windows;  ///< Only a long example has more than one.
  bool is_truncated = false;
  /// For an answer that is made of the example's own words. Each has the space before it.
  std::vector<std::string> words;
  std::vector<std::int64_t> word_of_token;  ///< Through all windows. See heads::Words.
  std::array<double, 2> size{1, 1};         ///< An image's width and height.
};

/// A copy of `values`. `dtype` must name their type.
template <std::ranges::contiguous_range Values>
worker::Input input_of(std::string name, std::string dtype, Shape shape, const Values& values) {
  const auto bytes = std::as_bytes(std::span(values));
  const auto* data = reinterpret_cast<const char*>(bytes.data());
  return {std::move(name), std::move(dtype), std::move(shape), {data, data + bytes.size()}};
}

}  // namespace mlrace::bundle
