#include "onnxruntime/api.hpp"

#include "domain/failure.hpp"
#include "machine/shared_library.hpp"
#include "support/text.hpp"

namespace mlrace::ort {
namespace {

// The oldest version of the table that has every entry in api.hpp.
constexpr std::uint32_t kTableVersion = 5;
constexpr std::size_t kGetErrorCode = 1;
constexpr std::size_t kGetErrorMessage = 2;
constexpr std::size_t kReleaseStatus = 93;
constexpr int kNotImplemented = 9;

struct ApiBase {
  const void* (*table)(std::uint32_t version);
  const char* (*version)();
};

}  // namespace

Api::Api(const Path& library) {
  const ApiBase* base = SharedLibrary(library).function<const ApiBase*()>("OrtGetApiBase")();
  version_ = base->version();
  table_ = static_cast<const Entry*>(base->table(kTableVersion));
  if (table_ == nullptr)
    throw Failure(Status::setup_failed, "ONNX Runtime {} is too old", version_);
}

void Api::check(Outcome* outcome) const {
  if (outcome == nullptr) return;
  const int code = entry<int(const Outcome*)>(kGetErrorCode)(outcome);
  const std::string message = entry<const char*(const Outcome*)>(kGetErrorMessage)(outcome);
  entry<void(Outcome*)>(kReleaseStatus)(outcome);

  Status status = code == kNotImplemented ? Status::unsupported : Status::crashed;
  for (const char* sign : {"Failed to allocate memory", "bad_alloc"}) {
    if (message.find(sign) != std::string::npos) status = Status::out_of_memory;
  }
  throw Failure(status, "{}", trim(message));
}

}  // namespace mlrace::ort
