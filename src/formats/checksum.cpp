#include "formats/checksum.hpp"

#include <fstream>
#include <memory>
#include <vector>

#include <xxhash.h>

#include "support/error.hpp"

namespace mlrace {

std::string checksum_of(const Path& path) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  XXH3_64bits_reset(state.get());
  std::ifstream file(path, std::ios::binary);
  std::vector<char> chunk(kMiB);
  while (file.read(chunk.data(), std::ssize(chunk)) || file.gcount() > 0) {
    XXH3_64bits_update(state.get(), chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.eof()) throw Error("cannot read {}: {}", path.string(), last_system_error());
  return fmt::format("{:016x}", XXH3_64bits_digest(state.get()));
}

}  // namespace mlrace
