#include "onnxruntime/api.hpp"

#include <cstdlib>

#include "common/worker_error.hpp"
#include "support/shared_library.hpp"
#include "support/text.hpp"

namespace mlrace::ort {

Api::Api(const Path& library, std::uint32_t table_version) {
  constexpr CFunction<const ApiBase*()> kGetApiBase{"OrtGetApiBase"};
  setenv("ORT_DISABLE_TELEMETRY", "1", 1);  // Otherwise it reports before it can be told not to.
  const ApiBase* base = SharedLibrary(library).find(kGetApiBase)();
  version_ = base->get_version();
  table_ = static_cast<const AnyFunction*>(base->get_table(table_version));
  if (table_ == nullptr) throw LoadError("ONNX Runtime {} is too old", version_);
}

void Api::check(Status* status) const {
  if (status == nullptr) return;
  const int code = find(kGetErrorCode)(status);
  const std::string message(trim(find(kGetErrorMessage)(status)));
  find(kReleaseStatus)(status);

  using Kind = worker::WorkerError::Kind;
  Kind kind = code == kNotImplemented ? Kind::unsupported : Kind::error;
  for (const char* sign : {"Failed to allocate memory", "bad_alloc"}) {
    if (message.find(sign) != std::string::npos) kind = Kind::out_of_memory;
  }
  throw worker::WorkerError(kind, message);
}

}  // namespace mlrace::ort
