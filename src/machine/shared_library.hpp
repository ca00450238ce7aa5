#pragma once

#include <string>

#include <dlfcn.h>

#include "domain/failure.hpp"

namespace mlrace {

/// A library that is loaded at run time, and stays for the life of the process.
class SharedLibrary {
 public:
  /// `name` is a path, or a name for the system to find. Throws Failure.
  explicit SharedLibrary(const std::string& name)
      : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Failure(Status::setup_failed, "{}", dlerror());
  }

  /// Throws Failure if the library has no such function.
  template <typename Signature>
  [[nodiscard]] Signature* function(const char* name) const {
    return reinterpret_cast<Signature*>(symbol(name));
  }

  /// Calls a C function that returns an int, and takes exactly the types of `arguments`.
  template <typename... Arguments>
  [[nodiscard]] int call(const char* name, Arguments... arguments) const {
    return function<int(Arguments...)>(name)(arguments...);
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw Failure(Status::setup_failed, "{}", dlerror());
    return address;
  }

  void* handle_;
};

}  // namespace mlrace
