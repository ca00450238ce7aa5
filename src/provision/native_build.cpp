#include "provision/native_build.hpp"

#include <algorithm>

#include "domain/failure.hpp"
#include "process/child.hpp"

namespace mlrace {
namespace {

Strings compile_flags(const NativeWorker& native, const Path& runtime, const Paths& paths) {
  Strings flags{"-std=c++20", "-O2"};
  for (const Path& folder : {paths.prefix / "include", paths.data}) {
    flags.push_back("-I" + folder.string());
  }
  for (const std::string& folder : native.includes) {
    flags.push_back("-isystem" + (runtime / folder).string());
  }
  return flags;
}

Strings link_flags(const NativeWorker& native, const Path& runtime, const Paths& paths) {
  Strings flags;
  // In a bundle, such a library lies beside the runtime's.
  if (!native.executable.empty())
    flags = {"-shared", "-fPIC", "-Xlinker", "-rpath", "-Xlinker", "$ORIGIN"};
  for (const Path& folder : {paths.prefix / "lib", (runtime / native.library).parent_path()}) {
    // Not -Wl, which would split a path at its commas.
    flags.insert(flags.end(), {"-L" + folder.string(), "-Xlinker", "-rpath", "-Xlinker", folder});
  }
  if (native.executable.empty()) flags.emplace_back("-lmlrace_worker");
  for (const std::string& library : native.links) flags.push_back("-l" + library);
  return flags;
}

// The text of mlrace's headers that a worker may include, for its key in the cache.
std::string text_of_headers(const Paths& paths) {
  std::string text = read_text_file(paths.prefix / "include/mlrace/worker.hpp");
  const Path common = paths.data / "common";
  for (const std::string& name : files_in(common)) text += read_text_file(common / name);
  return text;
}

// The line of the compiler's output that is likeliest to name the cause.
std::string first_error(const std::string& output) {
  const Strings lines = split(output, '\n');
  const auto found = std::ranges::find_if(lines, [](const std::string& line) {
    return line.find("error") != std::string::npos || line.find("undefined") != std::string::npos;
  });
  return found == lines.end() ? "the compiler gave no reason" : shorten(*found, 300);
}

}  // namespace

Path find_library(const Path& stem) {
  for (const std::string& name : files_in(stem.parent_path())) {
    if (name.starts_with(stem.filename().native())) return stem.parent_path() / name;
  }
  throw Failure(Status::setup_failed, "there is no {}; use a newer release of its package",
                stem.string());
}

Path require_compiler(const std::string& purpose) {
  if (const auto compiler = find_compiler()) return *compiler;
  throw Failure(Status::setup_failed,
                "{} needs a C++ compiler, and there is none; install g++, or set CXX", purpose);
}

Path compile_source(const Stack& stack, const NativeWorker& native, const Path& runtime,
                    const std::string& identity, const SetupContext& setup) {
  const Paths& paths = setup.paths;
  const std::string product = native.executable.empty() ? "worker" : "libmlrace_binding.so";
  const Path source = paths.data / "on_demand" / native.source;
  const auto build = [&](const Path& folder) {
    Strings arguments = compile_flags(native, runtime, paths);
    write_file(folder / "compile_flags.txt", join(arguments, "\n"));  // For clangd and clang-tidy.
    arguments.insert(arguments.begin(), require_compiler(stack.name));
    arguments.insert(arguments.end(), {source, "-o", folder / product});
    std::ranges::copy(link_flags(native, runtime, paths), std::back_inserter(arguments));
    Progress& progress = setup.progress;
    progress.stage("Compiling the worker of " + stack.name);
    Child compiler({arguments});
    const WaitOptions waiting{
        .on_tick = [&] { progress.tick(); },
        .on_output = [&](std::string_view text) { progress.child_output(text); }};
    if (!compiler.wait(waiting).succeeded()) {
      throw Failure(Status::setup_failed,
                    "cannot compile the worker of {}: {}; --verbose shows all", stack.name,
                    first_error(compiler.output_tail()));
    }
  };
  const Cache::Key key{CacheKind::compiled,
                       "worker from " + native.source,
                       {identity, runtime, paths.prefix, read_text_file(source),
                        text_of_headers(paths), MLRACE_VERSION},
                       product};
  return setup.cache.obtain(key, build) / product;
}

}  // namespace mlrace
