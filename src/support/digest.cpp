#include "support/digest.hpp"

#include <xxhash.h>

#include <fmt/format.h>

namespace mlrace {

std::string digest(const Strings& parts) {
  const std::string joined = join(parts, std::string_view("\0", 1));
  return fmt::format("{:016x}", XXH3_64bits(joined.data(), joined.size()));
}

}  // namespace mlrace
