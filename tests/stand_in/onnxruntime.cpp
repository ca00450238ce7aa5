// Stands in for ONNX Runtime's library, and tells what it found in the environment as it loaded.

#include <cstdlib>
#include <iostream>

namespace {

[[gnu::constructor]] void report() {
  const char* value = std::getenv("ORT_DISABLE_TELEMETRY");
  std::cout << "ORT_DISABLE_TELEMETRY=" << (value == nullptr ? "" : value) << '\n' << std::flush;
}

}  // namespace
