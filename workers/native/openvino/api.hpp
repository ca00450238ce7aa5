#pragma once

#include <memory>

#include "domain/failure.hpp"
#include "machine/shared_library.hpp"

// The part of OpenVINO's C interface that the worker calls. It is loaded at run time, so that the
// worker needs no compiler and drives whichever release the user pins.
namespace mlrace::openvino {

using Object = std::shared_ptr<void>;

struct Extents {
  std::int64_t rank = 0;
  std::int64_t* values = nullptr;
};

struct Range {
  std::int64_t least = 0;
  std::int64_t most = 0;
};

struct Ranges {
  Range rank;
  Range* values = nullptr;
};

class Api {
 public:
  explicit Api(const std::string& library) : library_(library) {}

  /// Throws Failure with the runtime's own message.
  void check(int status) const {
    if (status == 0) return;
    throw Error("{}", library_.function<const char*()>("ov_get_last_err_msg")());
  }

  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    check(library_.call(name, arguments...));
  }

  /// Calls a function whose last parameter is its result.
  template <typename Result, typename... Arguments>
  [[nodiscard]] Result get(const char* name, Arguments... arguments) const {
    Result result{};
    call(name, arguments..., &result);
    return result;
  }

  /// The same for a result that the function `free` must free.
  template <typename... Arguments>
  [[nodiscard]] Object make(const char* name, const char* free, Arguments... arguments) const {
    return own(get<void*>(name, arguments...), free);
  }

  template <typename... Arguments>
  [[nodiscard]] std::string text(const char* name, Arguments... arguments) const {
    return static_cast<const char*>(make(name, "ov_free", arguments...).get());
  }

  [[nodiscard]] Object own(void* object, const char* free) const {
    return {object, function<void(void*)>(free)};
  }

  template <typename Signature>
  [[nodiscard]] Signature* function(const char* name) const {
    return library_.function<Signature>(name);
  }

 private:
  SharedLibrary library_;
};

}  // namespace mlrace::openvino
