#include "protocol/contender_client.hpp"

#include "domain/failure.hpp"
#include "domain/json.hpp"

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

Json load_request(const WorkerSpec& worker, const Case& spec) {
  return {{"op", "load"},
          {"adapter", worker.adapter},
          {"mode", worker.mode},
          {"options", worker.options},
          {"model_dir", worker.model_dir},
          {"family", worker.family},
          {"config", parse_json(worker.config)},
          {"artifact", worker.artifact},
          {"runtime", worker.runtime},
          {"compile_cache", worker.compile_cache},
          {"profile_dir", worker.profile_dir},
          {"task", spec.task.name()},
          {"api", name_of(spec.api)},
          {"rank", spec.rank},
          {"precision", spec.precision.name()},
          {"device", spec.device.type.name()},
          {"threads", spec.threads},
          {"replicas", spec.replicas},
          {"seed", worker.seed},
          {"trust_remote_code", worker.trust_remote_code}};
}

}  // namespace

Launch launch_of(const WorkerSpec& worker, const Case& spec) {
  return {worker.command, worker.may_be_forked ? dump_json(load_request(worker, spec)) : ""};
}

ContenderClient::ContenderClient(std::unique_ptr<Connection> connection, WaitOptions waiting)
    : connection_(std::move(connection)), waiting_(std::move(waiting)) {}

template <typename Read>
auto ContenderClient::ask(const Json& request, const Read& read) {
  connection_->send(request, waiting_);
  return Pending(std::function([this, read, op = request.at("op").get<std::string>()] {
    try {
      return read(connection_->await_reply(waiting_));
    } catch (const InputError& error) {
      // Another stack may well accept the same input, so this costs one row only.
      throw Failure(Status::setup_failed, "{}", error.what());
    } catch (const Json::exception& error) {
      throw Failure(Status::crashed, "the worker answered nonsense to '{}': {}", op, error.what());
    }
  }));
}

Pending<StringMap> ContenderClient::load(const WorkerSpec& worker, const Case& spec) {
  require_able(connection_->capabilities(waiting_), spec);
  return ask(load_request(worker, spec),
             [](const Json& reply) { return reply.at("versions").get<StringMap>(); });
}

Pending<Shapes> ContenderClient::prepare(const Case& spec, const std::optional<Path>& inputs,
                                         const std::vector<Path>& batches) {
  return ask({{"op", "prepare"},
              {"batch", spec.batch},
              {"seq", spec.seq},
              {"new_tokens", spec.new_tokens},
              {"inputs", inputs},
              {"batches", batches}},
             [](const Json& reply) { return reply.at("shapes").get<Shapes>(); });
}

Pending<std::vector<Call>> ContenderClient::step(int calls) {
  return ask({{"op", "step"}, {"calls", calls}}, [calls](const Json& reply) {
    const Json& wall = reply.at("wall_ns");
    const Json& cpu = reply.at("cpu_ns");
    if (std::ssize(wall) != calls || std::ssize(cpu) != calls) {
      throw Failure(Status::crashed, "the worker answered nonsense: {} times for {} calls",
                    wall.size(), calls);
    }
    std::vector<Call> made(wall.size());
    for (std::size_t index = 0; index < wall.size(); ++index) {
      made[index] = {read_time(wall.at(index)), read_time(cpu.at(index))};
      if (reply.contains("first_token_ns")) {
        made[index].first_token = read_time(reply.at("first_token_ns").at(index));
      }
    }
    return made;
  });
}

bool ContenderClient::write_outputs(const Path& path) {
  return ask({{"op", "outputs"}, {"path", path}},
             [](const Json& reply) { return reply.at("written").get<bool>(); })
      .get();
}

void ContenderClient::infer(const Path& inputs, const Path& outputs) {
  ask({{"op", "infer"}, {"inputs", inputs}, {"path", outputs}}, [](const Json& /*reply*/) {}).get();
}

void ContenderClient::score(const Path& inputs, std::size_t kept, const Path& outputs) {
  ask({{"op", "score"}, {"inputs", inputs}, {"kept", kept}, {"path", outputs}},
      [](const Json& /*reply*/) {})
      .get();
}

std::vector<ModuleWork> ContenderClient::outline(Extent extent) {
  return ask({{"op", "outline"}, {"first_token", extent == Extent::first_token}},
             [](const Json& reply) { return read_outline(reply.at("modules")); })
      .get();
}

CallProfile ContenderClient::profile(Extent extent, const Path& file) {
  return ask({{"op", "profile"}, {"first_token", extent == Extent::first_token}, {"path", file}},
             [&file](const Json& reply) {
               return CallProfile{read_time(reply.at("wall_ns")), read_operators(file)};
             })
      .get();
}

void ContenderClient::watch(const Path& file) {
  ask({{"op", "watch"}, {"path", file}}, [](const Json& /*reply*/) {}).get();
}

Settings ContenderClient::seal() {
  return ask({{"op", "seal"}},
             [](const Json& reply) { return settings_from(reply.at("effective")); })
      .get();
}

void ContenderClient::release() {
  ask({{"op", "release"}}, [](const Json& /*reply*/) {}).get();
}

}  // namespace mlrace
