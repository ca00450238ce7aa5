#include "provision/environment.hpp"

#include <algorithm>
#include <charconv>

#include <unistd.h>

#include <gnu/libc-version.h>

#include "domain/failure.hpp"
#include "machine/topology.hpp"
#include "process/child.hpp"
#include "provision/native_build.hpp"

namespace mlrace {
namespace {

constexpr std::string_view kInterpreter = "bin/python";
// Where every pinned package has a wheel. UV_PYTHON overrides it.
constexpr std::string_view kPythonVersions = ">=3.11,<3.14";

Path versions_file(const Environment& environment, const Paths& paths) {
  return paths.data / "environments" / (environment.name + ".txt");
}

std::string python_request(const Environment& environment) {
  if (!environment.python.empty()) return environment.python;
  return environment_variable("UV_PYTHON").value_or(std::string(kPythonVersions));
}

Path find_uv(const Paths& paths) {
  if (const auto chosen = environment_variable("MLRACE_UV")) return user_path(*chosen);
  if (access((paths.libexec / "uv").c_str(), X_OK) == 0) return paths.libexec / "uv";
  if (const auto installed = find_program("uv")) return *installed;
  throw Failure(Status::setup_failed, "uv is not installed; pip install uv, or pass --python");
}

// uv's own account of a failure: from its "error:" or its cross on, or else its last line.
std::string cause_in(const std::string& output) {
  Strings lines = split(output, '\n');
  if (lines.empty()) return "uv gave no reason";
  auto first = std::ranges::find_if(lines, [](const std::string& line) {
    return line.starts_with("error:") || line.starts_with("×");
  });
  if (first == lines.end()) --first;
  Strings words = split(join({first, lines.end()}, " "), ' ');
  std::erase_if(words, [](const std::string& word) {
    return contains(Strings{"error:", "×", "├─▶", "╰─▶", "│"}, word);
  });
  std::string cause = shorten(join(words, " "), 500);
  if (cause.ends_with('.')) cause.pop_back();
  return cause;
}

std::string_view next_step(const std::string& cause) {
  const auto mentions = [&](std::string_view words) {
    return cause.find(words) != std::string::npos;
  };
  if (mentions("No space left")) return "free some space, or move MLRACE_CACHE and UV_CACHE_DIR";
  if (mentions("No interpreter found")) return "install that Python, or pass --python";
  if (mentions("No solution found") && !mentions("network"))
    return "check any --pin, or pass --python";
  return "check the network and your UV_* settings, or pass --python";
}

void run_uv(Strings arguments, const std::string& label, const SetupContext& setup) {
  arguments.insert(arguments.begin(), {find_uv(setup.paths), "--color=never"});
  Command command{std::move(arguments)};
  // mlrace contacts no host but the package index and the Hub, unless the user allows it.
  command.environment["UV_PYTHON_DOWNLOADS"] =
      environment_variable("UV_PYTHON_DOWNLOADS").value_or("never");
  // uv builds one package's source once at a time, and llama.cpp's outlasts uv's usual patience.
  command.environment["UV_LOCK_TIMEOUT"] = environment_variable("UV_LOCK_TIMEOUT").value_or("7200");
  Progress& progress = setup.progress;
  const auto show = [&](std::string_view text) {
    progress.child_output(text);
    if (const Strings lines = split(text, '\n'); !lines.empty()) progress.detail(lines.back());
  };
  Child uv(command);
  if (!uv.wait({.on_tick = [&] { progress.tick(); }, .on_output = show}).succeeded()) {
    const std::string cause = cause_in(uv.output_tail());
    // OpenVINO's build for Arm, for one, needs glibc 2.35.
    if (uv.output_tail().find("platform tag") != std::string::npos) {
      throw Failure(setup.plan.default_stacks ? Status::unsupported : Status::setup_failed,
                    "{} has no build for this system, whose glibc is {}; use a newer system or a "
                    "container, or pass --python. uv says: {}",
                    label, gnu_get_libc_version(), cause);
    }
    throw Failure(Status::setup_failed, "cannot install {}: {}; {}", label, cause,
                  next_step(cause));
  }
}

std::string package_of(const std::string& requirement) {
  std::string name = lowercase(requirement.substr(0, requirement.find_first_of("=<")));
  std::ranges::replace(name, '_', '-');
  return name;
}

// Whether the user has chosen another build of PyTorch, which brings CUDA libraries of its own.
bool has_torch_backend(const Environment& environment) {
  return contains(environment.packages, "torch") && environment_variable("UV_TORCH_BACKEND");
}

std::string constraints_of(const Environment& environment, const Paths& paths) {
  Strings lines = split(read_text_file(versions_file(environment, paths)), '\n');
  if (has_torch_backend(environment)) {
    std::erase_if(lines, [](const std::string& line) {
      return line.starts_with("nvidia-") || line.starts_with("cuda-");
    });
  }
  return join(lines, "\n");
}

// The tested versions of all packages. With pins, only the main packages keep theirs, and what they
// depend on is left to the resolver.
Strings requirements(const Environment& environment, const Strings& pins, const Paths& paths) {
  const Path file = versions_file(environment, paths);
  Strings wanted = environment.companions;
  std::erase_if(wanted, [&](const std::string& companion) {
    return std::ranges::count(pins, package_of(companion), package_of) > 0;
  });
  wanted.insert(wanted.end(), pins.begin(), pins.end());
  for (const std::string& line : split(read_text_file(file), '\n')) {
    const std::string package = package_of(line);
    if (contains(environment.packages, package) &&
        std::ranges::count(pins, package, package_of) == 0) {
      wanted.push_back(line);
    }
  }
  if (pins.empty()) wanted.insert(wanted.end(), {"--constraint", file.filename()});
  return wanted;
}

// uv keeps what it builds by these settings, so the CPU's name keeps it from another CPU.
void add_build_options(Strings& arguments, const Environment& environment,
                       const SetupContext& setup) {
  require_compiler(environment.name);
  setup.progress.note(
      fmt::format("{} is compiled for this CPU, which takes minutes", environment.name));
  const Path hook = setup.paths.data / "environments" / environment.build_hook;
  const std::string& package = environment.packages.front();
  arguments.insert(arguments.end(), {"--no-binary", package});
  Strings definitions{
      fmt::format("CMAKE_PROJECT_{}_INCLUDE={}", environment.modules.front(), hook.string()),
      "MLRACE_BUILD=" + digest({processor_identity(), read_text_file(hook)})};
  definitions.insert(definitions.end(), environment.cmake.begin(), environment.cmake.end());
  for (const std::string& definition : definitions) {
    arguments.insert(arguments.end(), {"--config-settings-package",
                                       fmt::format("{}:cmake.define.{}", package, definition)});
  }
}

// CUDA 13 dropped the cards before Turing, such as the V100.
bool needs_cuda_12(const Gpu& gpu) {
  constexpr double kTuring = 7.5;
  const std::string_view text = gpu.compute_capability;
  double capability = kTuring;  // Stays so if the driver does not say.
  std::from_chars(text.begin(), text.end(), capability);
  return capability < kTuring;
}

// The first of the run's cards that needs CUDA 12; null if none does.
const Gpu* card_for_cuda_12(const SetupContext& setup) {
  for (const Case& spec : setup.plan.cases) {
    const std::size_t end = spec.gpu_index() + static_cast<std::size_t>(spec.replicas);
    for (std::size_t index = spec.gpu_index(); index < std::min(end, setup.gpus.size()); ++index) {
      if (spec.on_gpu() && needs_cuda_12(setup.gpus[index])) return &setup.gpus[index];
    }
  }
  return nullptr;
}

}  // namespace

Environment environment_for(const std::string& name, const SetupContext& setup) {
  Environment environment = setup.catalogue.environments.at(name);
  if (!setup.gpus.empty() && !environment.on_gpu.empty())
    return environment_for(environment.on_gpu, setup);
  if (setup.gpus.empty() || environment.cuda.empty() || has_torch_backend(environment)) {
    return environment;
  }
  // A driver also runs what was built for an older CUDA.
  const Gpu* old_card = card_for_cuda_12(setup);
  const Gpu& gpu = old_card != nullptr ? *old_card : setup.gpus.front();
  const auto newer =
      environment.cuda.upper_bound(old_card != nullptr ? std::min(gpu.cuda, 12) : gpu.cuda);
  if (newer == environment.cuda.begin() && old_card != nullptr && newer->first > 12) {
    throw Failure(Status::setup_failed,
                  "{} needs CUDA {}, which does not run on the {}; set UV_TORCH_BACKEND to a build "
                  "for CUDA 12, or pass --python",
                  name, newer->first, gpu.name);
  }
  if (newer == environment.cuda.begin()) {
    throw Failure(
        Status::setup_failed,
        "{} needs CUDA {}, and driver {} runs only CUDA {}; update it, {}or pass --python", name,
        newer->first, gpu.driver, gpu.cuda,
        contains(environment.packages, "torch") ? "set UV_TORCH_BACKEND=auto, " : "");
  }
  const auto& [version, packages] = *std::prev(newer);
  environment.companions.insert(environment.companions.end(), packages.begin(), packages.end());
  if (!packages.empty()) environment.variant = fmt::format(" for CUDA {}", version);
  return environment;
}

bool only_adds(const Strings& pins, const Environment& environment, const Paths& paths) {
  const Strings listed = split(read_text_file(versions_file(environment, paths)), '\n');
  return std::ranges::none_of(pins, [&](const std::string& pin) {
    return std::ranges::count(listed, package_of(pin), package_of) > 0;
  });
}

Cache::Key environment_key(const Environment& environment, const Strings& pins,
                           const Paths& paths) {
  Strings sorted_pins = pins;
  std::ranges::sort(sorted_pins);
  Cache::Key key{CacheKind::environments,
                 environment.name + environment.variant +
                     (pins.empty() ? "" : " with " + enumerate(sorted_pins)),
                 {join(environment.packages, " "), join(environment.companions, " "),
                  read_text_file(versions_file(environment, paths)), join(sorted_pins, " "),
                  environment_variable("UV_PYTHON").value_or(""),
                  environment_variable("UV_TORCH_BACKEND").value_or("")},
                 std::string(kInterpreter)};
  if (!environment.build_hook.empty()) {
    key.identity.insert(key.identity.end(),
                        {processor_identity(), join(environment.cmake, " "),
                         read_text_file(paths.data / "environments" / environment.build_hook)});
  }
  return key;
}

Path obtain_environment(const Environment& environment, const Strings& pins,
                        const SetupContext& setup) {
  const Cache::Key key = environment_key(environment, pins, setup.paths);
  const auto install = [&](const Path& folder) {
    setup.progress.note(fmt::format("Installing {}, about {} on disk{}, once: {}", key.label,
                                    environment.size,
                                    environment.variant.empty() ? "" : " and CUDA's libraries",
                                    enumerate(environment.packages)));
    setup.progress.stage("Installing " + key.label);
    const Path versions = versions_file(environment, setup.paths);
    // From inside the folder, so that no project around the user's directory has a say, and since
    // uv splits a constraint file's path at spaces.
    write_file(folder / versions.filename(), constraints_of(environment, setup.paths));
    run_uv({"--directory", folder, "venv", "--no-project", "--allow-existing", "--python",
            python_request(environment), folder},
           key.label, setup);
    // Compiled now, or else the first launch's load time would include it.
    Strings arguments{
        "--directory",        folder, "pip", "install", "--compile-bytecode", "--python",
        folder / kInterpreter};
    std::ranges::copy(requirements(environment, pins, setup.paths), std::back_inserter(arguments));
    if (!environment.build_hook.empty()) add_build_options(arguments, environment, setup);
    if (!environment.excludes.empty()) {
      write_file(folder / "excludes.txt", join(environment.excludes, "\n"));
      arguments.insert(arguments.end(), {"--excludes", "excludes.txt"});
    }
    run_uv(arguments, key.label, setup);
  };
  return setup.cache.obtain(key, install) / kInterpreter;
}

}  // namespace mlrace
