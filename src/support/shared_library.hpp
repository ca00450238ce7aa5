#pragma once

#include <string>

#include <dlfcn.h>

#include "support/error.hpp"

namespace mlrace {

/// The name and the type of a function in a C library.
template <typename Type>
struct CFunction {
  using Signature = Type;
  const char* name;
};

/// Says that a library cannot be loaded, or lacks a function.
class LoadError : public Error {
 public:
  using Error::Error;
};

/// A C library that is loaded at run time, and stays for the life of the process.
class SharedLibrary {
 public:
  /// `name` is a path, or a name for the system to find. Throws LoadError.
  explicit SharedLibrary(const std::string& name)
      : handle_(checked(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL))) {}

  /// Throws LoadError if the library has no such function.
  template <typename Signature>
  [[nodiscard]] Signature* find(CFunction<Signature> function) const {
    return reinterpret_cast<Signature*>(checked(dlsym(handle_, function.name)));
  }

 private:
  static void* checked(void* address) {
    if (address == nullptr) throw LoadError("{}", dlerror());
    return address;
  }

  void* handle_;
};

}  // namespace mlrace
