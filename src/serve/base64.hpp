#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <boost/beast/core/detail/base64.hpp>

namespace mlrace::serve {

inline std::string to_base64(std::span<const std::byte> bytes) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

/// Empty unless all of the text is base64.
inline std::optional<std::string> from_base64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('=') + 1);
  std::string bytes(text.size(), '\0');
  const auto [written, read] =
      boost::beast::detail::base64::decode(bytes.data(), text.data(), text.size());
  if (read != text.size()) return std::nullopt;
  bytes.resize(written);
  return bytes;
}

}  // namespace mlrace::serve
