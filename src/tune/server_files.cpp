#include "tune/server_files.hpp"

#include <re2/re2.h>

#include "process/child.hpp"

namespace mlrace {
namespace {

constexpr std::string_view kLauncher = R"sh(#!/bin/sh
# Serves this bundle: serve [--host HOST] [--port PORT] [--no-key]
here=$(dirname "$(readlink -f "$0")")
export LD_LIBRARY_PATH="$here/server/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec "$here/server/mlrace-serve" "$@" "$here"
)sh";

// Without a key, the server refuses to listen there.
constexpr std::string_view kDockerfile =
    R"(# docker build -t model . && docker run -e MLRACE_SERVE_KEY -p 8080:8080 model
# The image needs a C library at least as new as that of the machine that built mlrace.
FROM debian:stable-slim
COPY . /bundle
USER 65534
EXPOSE 8080
ENTRYPOINT ["/bundle/serve", "--host", "0.0.0.0"]
)";

// As the loader lists them. The parts of glibc work only with the release that they came with.
std::vector<Path> libraries_of(const Path& program) {
  Command command{{program}};
  command.environment["LD_TRACE_LOADED_OBJECTS"] = "1";
  std::string listing;
  if (!Child(command)
           .wait({.on_output = [&](std::string_view text) { listing += text; }})
           .succeeded())
    throw Error("cannot list the libraries of {}", program.string());
  const RE2 found(R"(\s*(\S+) => (/.*) \(0x[0-9a-f]+\))");
  const RE2 of_any_system(R"((ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so.*)");
  std::vector<Path> libraries;
  for (const std::string& line : split(listing, '\n')) {
    std::string name;
    std::string path;
    if (RE2::FullMatch(line, found, &name, &path) && !RE2::FullMatch(name, of_any_system))
      libraries.emplace_back(path);
  }
  return libraries;
}

}  // namespace

void add_server(const Path& program, const Path& folder) {
  namespace fs = std::filesystem;
  fs::create_directories(folder / "server/lib");
  fs::copy_file(program, folder / "server" / program.filename());
  for (const Path& library : libraries_of(program))
    fs::copy_file(library, folder / "server/lib" / library.filename());
  write_file(folder / "Dockerfile", kDockerfile);
  write_file(folder / "serve", kLauncher);
  fs::permissions(folder / "serve", fs::status(program).permissions());
}

}  // namespace mlrace
