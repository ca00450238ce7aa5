#include "worker/worker.hpp"

#include <array>
#include <ctime>
#include <iostream>
#include <new>

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "core/json.hpp"
#include "core/paths.hpp"
#include "protocol/version.hpp"

namespace mlrace::worker {
namespace {

class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {
    fcntl(descriptor_, F_SETFD, FD_CLOEXEC);
  }

  std::optional<std::string> read_line() {
    std::array<char, 4096> chunk{};
    while (buffer_.find('\n') == std::string::npos) {
      const ssize_t size = read(descriptor_, chunk.data(), chunk.size());
      if (size <= 0) return std::nullopt;
      buffer_.append(chunk.data(), static_cast<std::size_t>(size));
    }
    std::string line = buffer_.substr(0, buffer_.find('\n'));
    buffer_.erase(0, line.size() + 1);
    return line;
  }

  void send(const Json& message) const {
    const std::string line = dump_json(message) + '\n';
    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t size = write(descriptor_, rest.data(), rest.size());
      if (size <= 0) return;
      rest.remove_prefix(static_cast<std::size_t>(size));
    }
  }

 private:
  int descriptor_;
  std::string buffer_;
};

std::int64_t nanoseconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::int64_t{time.tv_sec} * std::nano::den + time.tv_nsec;
}

Json refusal(std::string_view kind, std::string_view message) {
  return {{"ok", false}, {"kind", kind}, {"message", message}};
}

std::string_view kind_of(Status status) {
  if (status == Status::setup_failed) return "missing";
  if (status == Status::unsupported || status == Status::out_of_memory) return name_of(status);
  return "error";
}

class Server {
 public:
  explicit Server(const Loader& load) : load_(load) {}

  Json answer(const std::string& line) {
    try {
      Json reply{{"ok", true}};
      reply.update(handle(Json::parse(line)));
      return reply;
    } catch (const Failure& failure) {
      return refusal(kind_of(failure.status()), failure.what());
    } catch (const std::bad_alloc&) {
      return refusal("out_of_memory", "an allocation failed");
    } catch (const std::exception& error) {
      return refusal("error", error.what());
    }
  }

 private:
  Json handle(const Json& request) {
    const std::string op = request.at("op");
    if (op == "load") return load(request);
    if (!runtime_) throw Error("no model is loaded; send 'load' first");
    if (op == "prepare") return prepare(request.at("inputs").get<std::string>());
    if (op == "step") return step(request.at("calls"));
    if (op == "outputs") return outputs(request.at("path").get<std::string>());
    if (op == "seal") return {{"effective", settings_to_json(runtime_->effective())}};
    if (op != "release") throw Error("unknown op '{}'", op);
    runtime_->release();
    malloc_trim(0);
    return Json::object();
  }

  Json load(const Json& request) {
    const auto path = [&](const char* key) {
      return request.at(key).get<std::optional<std::string>>().value_or("");
    };
    runtime_ = load_({path("runtime"), path("artifact"), request.at("threads"),
                      request.at("options").get<StringMap>(), request.value("precision", "fp32")});
    malloc_trim(0);
    return {{"versions", runtime_->versions()}};
  }

  Json prepare(const Path& path) {
    TensorFile file(path);
    std::vector<Input> inputs;
    for (const auto& [name, tensor] : file.tensors()) {
      inputs.push_back({name, tensor.dtype, tensor.shape, file.bytes(tensor)});
    }
    return {{"shapes", runtime_->prepare(std::move(inputs))}};
  }

  Json step(std::size_t calls) {
    std::vector<std::int64_t> wall(calls);
    std::vector<std::int64_t> cpu(calls);
    for (std::size_t call = 0; call < calls; ++call) {
      runtime_->drop_outputs();
      const std::int64_t cpu_start = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
      const std::int64_t start = nanoseconds_on(CLOCK_MONOTONIC);
      runtime_->step();
      wall[call] = nanoseconds_on(CLOCK_MONOTONIC) - start;
      cpu[call] = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
    }
    return {{"wall_ns", wall}, {"cpu_ns", cpu}};
  }

  Json outputs(const Path& path) {
    const std::vector<TensorView> tensors = runtime_->outputs();
    if (!tensors.empty()) write_tensors(path, tensors);
    return {{"written", !tensors.empty()}};
  }

  const Loader& load_;
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace

int serve(const Loader& load) {
  const auto descriptor = parse_integer(environment_variable(kChannelVariable).value_or(""));
  if (!descriptor) {
    std::cerr << "this worker is started by mlrace, which passes a socket in MLRACE_FD\n";
    return 2;
  }
  Channel channel(static_cast<int>(*descriptor));
  Server server(load);
  channel.send({{"hello", kGreeting}, {"protocol", kProtocolVersion}});
  while (const auto line = channel.read_line()) channel.send(server.answer(*line));
  return 0;
}

}  // namespace mlrace::worker
