#include "provision/python_pool.hpp"

#include <algorithm>

#include "domain/failure.hpp"
#include "domain/json.hpp"
#include "process/secrets.hpp"
#include "provision/environment.hpp"

namespace mlrace {
namespace {

struct Probe {
  Strings modules;
  MLRACE_REQUEST("probe", modules)
};

struct Probed {
  std::map<std::string, std::optional<Path>> modules;
  MLRACE_FIELDS(modules)
};

}  // namespace

Command python_worker(const Path& python, const Paths& paths, bool online) {
  Command command{{python, paths.data / "python/worker.py"}};
  command.environment["HF_HUB_DISABLE_TELEMETRY"] = "1";
  command.environment["PYTHONUTF8"] = "1";
  if (python.native().starts_with(paths.cache.native())) {
    // A managed environment is pinned, so nothing of the user's may shadow it.
    command.environment["PYTHONPATH"] = std::nullopt;
    command.environment["PYTHONHOME"] = std::nullopt;
  }
  if (online) {
    for (const char* prefix : {"HF_", "HUGGING"}) hand_secrets(command, prefix);
  } else {
    command.environment["HF_HUB_OFFLINE"] = "1";
    command.environment["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1";
  }
  return command;
}

Path PythonPool::for_contender(const Contender& contender, const PythonNeeds& needs) {
  if (!contender.python) return managed(needs.environment, contender.pins);
  if (const Strings missing = lacking(*contender.python, needs); !missing.empty()) {
    throw Failure(setup_.plan.default_stacks ? Status::unsupported : Status::setup_failed,
                  "{} lacks {}; install {} there, or drop --python", *contender.python,
                  enumerate(missing), missing.size() == 1 ? "it" : "them");
  }
  return *contender.python;
}

Path PythonPool::for_job(const PythonNeeds& needs, const std::string& model) {
  const Strings& pins = setup_.job_pins[{needs.environment, model}];
  if (!pins.empty()) return managed(needs.environment, pins);
  const auto& contenders = setup_.plan.contenders;
  const bool is_managed_anyway = std::ranges::any_of(contenders, [&](const Contender& contender) {
    const auto& own = setup_.catalogue.stack(contender.stack).needs;
    return own && own->environment == needs.environment && !contender.python &&
           contender.pins.empty();
  });
  if (is_managed_anyway) return managed(needs.environment, {});
  for (const Contender& contender : contenders) {
    Path python = contender.python.value_or("");
    if (!python.empty() && suffices(python, needs)) return python;
  }
  return managed(needs.environment, {});
}

std::vector<Strings> PythonPool::pins_to_try(const PythonNeeds& needs) const {
  const Environment& environment = setup_.catalogue.environments.at(needs.environment);
  std::vector<Strings> choices{Strings()};
  for (const Contender& contender : setup_.plan.contenders) {
    const auto& own = setup_.catalogue.stack(contender.stack).needs;
    if (own && own->environment == needs.environment && !contains(choices, contender.pins))
      choices.push_back(contender.pins);
  }
  std::ranges::stable_partition(choices, [&](const Strings& pins) {
    return !pins.empty() && only_adds(pins, environment, setup_.paths);
  });
  return choices;
}

void PythonPool::pin_jobs(const PythonNeeds& needs, const std::string& model, const Strings& pins) {
  setup_.job_pins[{needs.environment, model}] = pins;
}

std::optional<Path> PythonPool::locate(const Path& python, const std::string& module) {
  const std::pair key{python, module};
  if (!modules_.contains(key))
    modules_.emplace(key, ask<Probed>(python, Probe{{module}}).modules[module]);
  return modules_.at(key);
}

std::string PythonPool::identity(const Path& python, const PythonNeeds& needs) {
  Strings parts{python};
  for (const std::string& module : needs.modules) {
    std::error_code ignored;
    const Path entry = locate(python, module).value_or("") / "__init__.py";
    const auto installed = std::filesystem::last_write_time(entry, ignored);
    parts.push_back(std::to_string(installed.time_since_epoch().count()));
  }
  return digest(parts);
}

Json PythonPool::send(const Path& python, const Json& request, Seconds more_time) {
  const bool online = request.at("op").get<std::string>().starts_with("hub_");
  Launch launch{
      python_worker(python, setup_.paths, online),
      dump_json({{"op", request.at("op")}, {"model_dir", request.value("model_dir", Json())}})};
  launch.timeout = Plan{}.timeout;
  if (!request.contains("model_dir")) launch.purpose.clear();
  const std::tuple key{python, online, setup_.launcher.imports_of(launch)};
  auto idle = idle_.extract(key);
  std::unique_ptr<Connection> connection =
      idle ? std::move(idle.mapped()) : setup_.launcher.launch(launch);
  Child& child = connection->child();

  // --timeout and --memory-limit are meant for contenders, so a tight one does not apply here. A
  // download takes as long as it takes.
  std::optional<Seconds> timeout;
  if (!online) timeout = std::max(setup_.plan.timeout, Plan{}.timeout + more_time);
  const auto watch_memory = [&] {
    child.processes().refresh();
    if (child.processes().memory().anonymous > spare_memory_) {
      throw Failure(Status::out_of_memory,
                    "preparing the model takes more than the {} that is free",
                    format_bytes(spare_memory_));
    }
    setup_.progress.tick();
  };
  const auto pass_on = [&](std::string_view text) { setup_.progress.child_output(text); };
  try {
    Json reply = connection->request(request, {timeout, watch_memory, pass_on});
    idle_.emplace(key, std::move(connection));
    return reply;
  } catch (const Failure& failure) {
    if (failure.status() != Status::crashed) throw;
    throw Failure(Status::setup_failed, "{}", failure.what());
  }
}

Path PythonPool::managed(const std::string& environment, const Strings& pins) {
  const std::pair key{environment, pins};
  const Claim claim(installing_, environment);
  if (failed_.contains(key)) throw Failure(failed_.at(key));
  if (!installed_.contains(key)) {
    try {
      installed_[key] = obtain_environment(environment_for(environment, setup_), pins, setup_);
    } catch (const Failure& failure) {
      failed_.emplace(key, failure);
      throw;
    }
  }
  return installed_.at(key);
}

bool PythonPool::suffices(const Path& python, const PythonNeeds& needs) {
  try {
    return lacking(python, needs).empty();
  } catch (const Failure&) {
    return false;  // A broken Python costs only the row of the contender that brought it.
  }
}

Strings PythonPool::lacking(const Path& python, const PythonNeeds& needs) {
  Strings missing = needs.modules;
  std::erase_if(missing, [&](const std::string& name) { return locate(python, name).has_value(); });
  return missing;
}

}  // namespace mlrace
