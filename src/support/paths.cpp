#include "support/paths.hpp"

#include <cstdlib>

#include <unistd.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

std::optional<Path> path_variable(const char* name) {
  const auto value = environment_variable(name);
  if (!value) return std::nullopt;
  return user_path(*value);
}

Path xdg_folder(const char* variable, std::string_view below_home) {
  if (const auto folder = path_variable(variable)) return *folder / "mlrace";
  if (const auto home = path_variable("HOME")) return *home / below_home / "mlrace";
  throw InputError("HOME is not set; set MLRACE_HOME to a folder for mlrace's state");
}

}  // namespace

Paths Paths::locate(const Path& executable) {
  const Path prefix = executable.parent_path().parent_path();
  const auto home = path_variable("MLRACE_HOME");
  const Path state = home ? *home : xdg_folder("XDG_DATA_HOME", ".local/share");
  const Path own_cache = home ? *home / "cache" : xdg_folder("XDG_CACHE_HOME", ".cache");
  return {
      .data = prefix / "share/mlrace",
      .libexec = prefix / "libexec/mlrace",
      .store = state / "results.sqlite",
      .cache = path_variable("MLRACE_CACHE").value_or(own_cache),
      .scratch = own_cache / "scratch",
      // Not below the home or TMPDIR: runs of different users share the same cores.
      .timing_lock = path_variable("MLRACE_LOCK").value_or("/tmp/mlrace-timing.lock"),
      .ceilings = state / "ceilings.json",
      .prefix = prefix,
  };
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<Path> find_program(std::string_view name) {
  for (const std::string& folder : split(environment_variable("PATH").value_or(""), ':')) {
    Path program = std::filesystem::absolute(folder) / name;
    if (access(program.c_str(), X_OK) == 0 && !std::filesystem::is_directory(program)) {
      return program;
    }
  }
  return std::nullopt;
}

std::optional<Path> find_compiler() {
  // An absolute name replaces the folder that it is joined to.
  if (const auto chosen = environment_variable("CXX")) return find_program(*chosen);
  const auto gcc = find_program("g++");
  return gcc ? gcc : find_program("c++");
}

}  // namespace mlrace
