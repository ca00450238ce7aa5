#include "provision/server_program.hpp"

#include <unistd.h>

#include "provision/environment.hpp"

namespace mlrace {
namespace {

std::optional<Path> find_conda() {
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (auto program = find_program(name)) return program;
  }
  return std::nullopt;
}

ServerProgram from_conda_forge(const Server& server, const SetupContext& setup) {
  const Path program = Path("prefix/bin") / server.program;
  const Cache::Key key{CacheKind::environments, server.program, {server.conda}, program};
  const auto conda = find_conda();
  if (!conda && !setup.cache.has(key)) {
    if (const auto own = find_program(server.program)) return {*own};
    throw Failure(setup.plan.default_stacks ? Status::unsupported : Status::setup_failed,
                  "there is no {} on PATH; install it, or micromamba for mlrace to get it with",
                  server.program);
  }
  const auto install = [&](const Path& folder) {
    setup.progress.stage(fmt::format("Installing {} from conda-forge", server.program));
    Child installer(
        {{conda.value_or(""), "create", "--yes", "--quiet", "--prefix", folder / "prefix",
          "--override-channels", "--channel", "conda-forge", server.conda}});
    const Exit exit = installer.wait(
        {.on_tick = [&] { setup.progress.tick(); },
         .on_output = [&](std::string_view text) { setup.progress.child_output(text); }});
    if (exit.succeeded()) return;
    throw Failure(Status::setup_failed,
                  "cannot install {}: {}; to use your own, see its option program", server.conda,
                  shorten(printable(join(split(installer.output_tail(), '\n'), " ")), 300));
  };
  const Strings parts = split(server.conda, '=');
  return {setup.cache.obtain(key, install) / program, {{parts.at(0), parts.at(1)}}};
}

// By the names of the folders that the installer leaves, such as "torch-2.9.0.dist-info".
StringMap versions_in(const Path& python, const Strings& packages) {
  StringMap versions;
  std::error_code ignored;
  for (const auto& library :
       std::filesystem::directory_iterator(python.parent_path() / "../lib", ignored)) {
    for (const auto& entry :
         std::filesystem::directory_iterator(library.path() / "site-packages", ignored)) {
      Strings parts = split(entry.path().stem().string(), '-');
      if (entry.path().extension() != ".dist-info" || parts.size() != 2) continue;
      std::ranges::replace(parts.front(), '_', '-');
      if (contains(packages, parts.front())) versions[parts.front()] = parts.back();
    }
  }
  return versions;
}

}  // namespace

ServerProgram obtain_server_program(const Contender& contender, const Server& server,
                                    const Path& python, const SetupContext& setup) {
  ServerProgram program;
  if (const auto own = contender.options.find("program"); own != contender.options.end()) {
    program.path = own->second;
  } else if (!server.conda.empty()) {
    program = from_conda_forge(server, setup);
  } else {
    const bool has_own_environment = !server.environment.empty();
    const Environment environment = environment_for(
        has_own_environment
            ? server.environment
            : setup.catalogue.stack(contender.stack).needs.value_or(PythonNeeds()).environment,
        setup);
    const Path home =
        has_own_environment ? obtain_environment(environment, contender.pins, setup) : python;
    program = {home.parent_path() / server.program, versions_in(home, environment.packages)};
  }
  if (access(program.path.c_str(), X_OK) != 0)
    throw Failure(Status::setup_failed, "there is no program {}", program.path.string());
  return program;
}

}  // namespace mlrace
