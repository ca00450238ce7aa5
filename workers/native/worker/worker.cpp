#include "worker/worker.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <iostream>
#include <new>

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "domain/failure.hpp"
#include "domain/json.hpp"
#include "protocol/version.hpp"
#include "support/paths.hpp"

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

std::vector<Input> read_inputs(const Json& path) {
  std::vector<Input> inputs;
  if (path.is_null()) return inputs;
  TensorFile file(path.get<std::string>());
  for (const auto& [name, tensor] : file.tensors()) {
    inputs.push_back({name, tensor.dtype, tensor.shape, file.bytes(tensor)});
  }
  std::ranges::sort(inputs, {},
                    [&](const Input& input) { return file.tensors().at(input.name).offset; });
  return inputs;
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
    } catch (const Unsupported& error) {
      return refusal("unsupported", error.what());
    } catch (const std::bad_alloc&) {
      return refusal("out_of_memory", "an allocation failed");
    } catch (const std::exception& error) {
      // PyTorch and OpenVINO report a failed allocation as a plain error.
      const std::string text = lowercase(error.what());
      const auto is_in_text = [&](const char* sign) {
        return text.find(sign) != std::string::npos;
      };
      const auto signs = {"out of memory", "allocate memory", "failed to allocate", "bad_alloc"};
      return refusal(std::ranges::any_of(signs, is_in_text) ? "out_of_memory" : "error",
                     join(split(error.what(), '\n'), " "));
    }
  }

 private:
  Json handle(const Json& request) {
    const std::string op = request.at("op");
    if (op == "load") return load(request);
    if (!runtime_) throw Error("no model is loaded; send 'load' first");
    if (op == "prepare") return prepare(request);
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
      return request.value(key, Json()).get<std::optional<std::string>>().value_or("");
    };
    runtime_ = load_({path("runtime"), path("artifact"), request.at("threads"),
                      request.at("options").get<StringMap>(), request.value("precision", "fp32"),
                      request.value("mode", ""), request.value("task", "forward"),
                      request.value("device", "cpu"), path("model_dir"),
                      request.value("seed", std::uint64_t{0})});
    malloc_trim(0);
    return {{"versions", runtime_->versions()}};
  }

  Json prepare(const Json& request) {
    const auto number = [&](const char* key) {
      return request.value(key, Json()).get<std::optional<int>>();
    };
    new_tokens_ = number("new_tokens");
    runtime_->begin_case(
        {.batch = number("batch").value_or(1), .seq = number("seq"), .new_tokens = new_tokens_});
    return {{"shapes", runtime_->prepare(read_inputs(request.at("inputs")))}};
  }

  Json step(std::size_t calls) {
    std::vector<std::int64_t> wall(calls);
    std::vector<std::int64_t> cpu(calls);
    std::vector<std::int64_t> first_token;
    for (std::size_t call = 0; call < calls; ++call) {
      if (new_tokens_ > 1) {  // Beforehand, so that the outputs are those of the whole.
        const std::int64_t start = nanoseconds_on(CLOCK_MONOTONIC);
        runtime_->generate(1);
        first_token.push_back(nanoseconds_on(CLOCK_MONOTONIC) - start);
      }
      runtime_->drop_outputs();
      const std::int64_t cpu_start = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
      const std::int64_t start = nanoseconds_on(CLOCK_MONOTONIC);
      new_tokens_ ? runtime_->generate(*new_tokens_) : runtime_->step();
      wall[call] = nanoseconds_on(CLOCK_MONOTONIC) - start;
      cpu[call] = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
    }
    Json reply{{"wall_ns", wall}, {"cpu_ns", cpu}};
    if (!first_token.empty()) reply["first_token_ns"] = first_token;
    return reply;
  }

  Json outputs(const Path& path) {
    const std::vector<TensorView> tensors = runtime_->outputs();
    if (!tensors.empty()) write_tensors(path, tensors);
    return {{"written", !tensors.empty()}};
  }

  const Loader& load_;
  std::unique_ptr<Runtime> runtime_;
  std::optional<int> new_tokens_;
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
