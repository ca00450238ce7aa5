#pragma once

#include <fstream>

#include "mlrace/bundle.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace mlrace::bundle {

/// The content of the image's or sound's file that the example holds or names. Throws Error.
inline std::vector<std::byte> content_of(const Bundle::Example& example) {
  constexpr Bytes kLargest = 256 * kMiB;
  const auto require_small = [](Bytes size) {
    if (size > kLargest) throw Error("its file is larger than {}", format_bytes(kLargest));
  };
  require_small(example.file.size());
  if (example.texts.empty()) return example.file;
  const Path path = example.texts.front();
  std::error_code error;
  const Bytes size = std::filesystem::file_size(path, error);
  if (error) throw Error("cannot read {}: {}", shorten(path.native(), 200), error.message());
  require_small(size);
  std::vector<std::byte> content(size);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(content.data()), std::ssize(content)))
    throw Error("cannot read {}: {}", path.string(), last_system_error());
  return content;
}

}  // namespace mlrace::bundle
