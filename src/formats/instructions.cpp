#include "formats/instructions.hpp"

#include <fstream>

namespace mlrace {

Strings present_instructions() {
  const Strings that_matter{"avx2",     "avx512f",     "avx_vnni", "avx512_vnni",
                            "amx_int8", "avx512_bf16", "amx_bf16", "asimddp",
                            "i8mm",     "sve",         "bf16"};
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("flags") && !line.starts_with("Features")) continue;
    Strings flags = split(line, ' ');
    std::erase_if(flags, [&](const std::string& flag) { return !contains(that_matter, flag); });
    return flags;
  }
  return {};
}

Strings lacking_instructions(const Strings& wanted) {
  const Strings present = present_instructions();
  Strings lacking = wanted;
  std::erase_if(lacking, [&](const std::string& name) { return contains(present, name); });
  return lacking;
}

}  // namespace mlrace
