#include "protocol/contender_client.hpp"

#include "domain/failure.hpp"
#include "protocol/requests.hpp"
#include "support/record.hpp"

namespace mlrace {
namespace {

std::chrono::nanoseconds read_time(const Json& value) {
  if (!value.is_number_integer() || value.get<std::int64_t>() < 0) {
    throw Failure(Status::crashed, "the worker answered nonsense: a time of {} ns",
                  shorten(dump_json(value), 40));
  }
  return std::chrono::nanoseconds(value.get<std::int64_t>());
}

void require_able(const Capabilities& can, const Case& spec) {
  constexpr std::size_t kLongestList = 200;
  if (can.tasks && !contains(*can.tasks, spec.task)) {
    const std::string tasks = shorten(enumerate(names_of_all(*can.tasks)), kLongestList);
    throw Failure(Status::unsupported, "its worker runs only {}, not {}", tasks, spec.task.name());
  }
  if (spec.replicas > 1 && !can.replicas.value_or(false))
    throw Failure(Status::unsupported, "its worker runs no replicas");
}

struct LoadModel {
  const WorkerSpec& worker;
  const Case& spec;

  static inline const char* const op = "load";
  static void fields(const LoadModel& load, auto&& field) {
    field("config", parse_json(load.worker.config));
    field("device", load.spec.device.type);
    [&](const WorkerSpec& self) {
      MLRACE_SOME_FIELDS(adapter, mode, options, model_dir, family, artifact, runtime,
                         compile_cache, profile_dir, seed, trust_remote_code)
    }(load.worker);
    [&](const Case& self) {
      MLRACE_SOME_FIELDS(task, api, rank, precision, threads, replicas)
    }(load.spec);
  }
};

void ignore_reply(const Json& /*reply*/) {}

}  // namespace

std::string load_request(const WorkerSpec& worker, const Case& spec) {
  return dump_json(message_of(LoadModel{worker, spec}));
}

Launch launch_of(const WorkerSpec& worker, const Case& spec) {
  return {worker.command, worker.may_be_forked ? load_request(worker, spec) : ""};
}

ContenderClient::ContenderClient(std::unique_ptr<Connection> connection, WaitOptions waiting)
    : connection_(std::move(connection)), waiting_(std::move(waiting)) {}

template <typename Request, typename Read>
auto ContenderClient::ask(const Request& request, Read read) {
  connection_->send(message_of(request), waiting_);
  return Pending(std::function([this, read] {
    try {
      return read(connection_->await_reply(waiting_));
    } catch (const InputError& error) {
      // Another stack may well accept the same input, so this costs one row only.
      throw Failure(Status::setup_failed, "{}", error.what());
    } catch (const Json::exception& error) {
      throw Failure(Status::crashed, "the worker answered nonsense to '{}': {}", Request::op,
                    error.what());
    }
  }));
}

Pending<StringMap> ContenderClient::load(const WorkerSpec& worker, const Case& spec) {
  require_able(connection_->capabilities(waiting_), spec);
  return ask(LoadModel{worker, spec},
             [](const Json& reply) { return reply.at("versions").get<StringMap>(); });
}

Pending<Shapes> ContenderClient::prepare(const Case& spec, const std::optional<Path>& inputs,
                                         const std::vector<Path>& batches) {
  return ask(request::Prepare{spec.batch, spec.seq, spec.new_tokens, inputs, batches},
             [](const Json& reply) { return reply.at("shapes").get<Shapes>(); });
}

Pending<std::vector<Call>> ContenderClient::step(int calls) {
  return ask(request::Step{calls}, [calls](const Json& reply) {
    const Json& wall = reply.at("wall_ns");
    const Json& cpu = reply.at("cpu_ns");
    if (std::ssize(wall) != calls || std::ssize(cpu) != calls) {
      throw Failure(Status::crashed, "the worker answered nonsense: {} times for {} calls",
                    wall.size(), calls);
    }
    std::vector<Call> made(wall.size());
    for (std::size_t index = 0; index < wall.size(); ++index) {
      made[index] = {read_time(wall.at(index)), read_time(cpu.at(index))};
      made[index].repeats = std::max(1, reply.value("repeats", 1));
      if (reply.contains("first_token_ns")) {
        made[index].first_token = read_time(reply.at("first_token_ns").at(index));
      }
    }
    return made;
  });
}

bool ContenderClient::write_outputs(const Path& path) {
  return ask(request::Outputs{path},
             [](const Json& reply) { return reply.at("written").get<bool>(); })
      .get();
}

void ContenderClient::infer(const Path& inputs, const Path& outputs) {
  ask(request::Infer{inputs, outputs}, ignore_reply).get();
}

void ContenderClient::score(const Path& inputs, std::size_t kept, const Path& outputs) {
  ask(request::Score{inputs, kept, outputs}, ignore_reply).get();
}

std::vector<ModuleWork> ContenderClient::outline(Extent extent) {
  return ask(request::Outline{extent == Extent::first_token},
             [](const Json& reply) { return read_outline(reply.at("modules")); })
      .get();
}

CallProfile ContenderClient::profile(Extent extent, const Path& file) {
  return ask(request::Profile{extent == Extent::first_token, file},
             [&file](const Json& reply) {
               return CallProfile{read_time(reply.at("wall_ns")), read_operators(file)};
             })
      .get();
}

void ContenderClient::watch(const Path& file) { ask(request::Watch{file}, ignore_reply).get(); }

Settings ContenderClient::seal() {
  return ask(request::Seal{},
             [](const Json& reply) { return decoded<Settings>(reply.at("effective")); })
      .get();
}

void ContenderClient::release() { ask(request::Release{}, ignore_reply).get(); }

}  // namespace mlrace
