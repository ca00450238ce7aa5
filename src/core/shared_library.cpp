#include "core/shared_library.hpp"

#include <dlfcn.h>

#include "core/error.hpp"

namespace mlrace {

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw Failure(Status::setup_failed, "{}", dlerror());
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw Failure(Status::setup_failed, "{}", dlerror());
  return address;
}

}  // namespace mlrace
