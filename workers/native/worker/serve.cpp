// The worker's side of docs/protocol.md.

#include <ctime>
#include <iostream>
#include <new>

#include <malloc.h>

#include "common/worker_error.hpp"
#include "formats/tensor_file.hpp"
#include "mlrace/worker.hpp"
#include "protocol/version.hpp"
#include "support/json.hpp"
#include "support/shared_library.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "worker/channel.hpp"
#include "worker/pass.hpp"

namespace mlrace::worker {
namespace {

std::int64_t nanoseconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::int64_t{time.tv_sec} * std::nano::den + time.tv_nsec;
}

const char* spelling_of(WorkerError::Kind kind) {
  switch (kind) {
    case WorkerError::Kind::unsupported:
      return "unsupported";
    case WorkerError::Kind::missing:
      return "missing";
    case WorkerError::Kind::out_of_memory:
      return "out_of_memory";
    case WorkerError::Kind::error:
      break;
  }
  return "error";
}

// PyTorch and OpenVINO report a failed allocation as a plain error.
WorkerError::Kind guess_kind(const std::exception& error) {
  const std::string text = lowercase(error.what());
  for (const char* sign : {"out of memory", "allocate memory", "failed to allocate", "bad_alloc"}) {
    if (text.find(sign) != std::string::npos) return WorkerError::Kind::out_of_memory;
  }
  return WorkerError::Kind::error;
}

Json refusal(WorkerError::Kind kind, const std::string& message) {
  return {{"ok", false}, {"kind", spelling_of(kind)}, {"message", message}};
}

Json greeting(const Capabilities& capabilities) {
  Json message{{"hello", kGreeting}, {"protocol", kProtocolVersion}};
  if (!capabilities.tasks.empty()) message["capabilities"]["tasks"] = capabilities.tasks;
  message["capabilities"]["replicas"] = capabilities.replicas;
  return message;
}

// Empty if the key is missing or null.
template <typename Value>
std::optional<Value> optional_field(const Json& request, const char* key) {
  const auto found = request.find(key);
  if (found == request.end() || found->is_null()) return std::nullopt;
  return found->get<Value>();
}

LoadRequest parse_load_request(const Json& request) {
  const auto text = [&](const char* key, const char* otherwise) {
    return optional_field<std::string>(request, key).value_or(otherwise);
  };
  auto options = request.at("options").get<StringMap>();
  if (const auto folder = optional_field<std::string>(request, kProfileOption))
    options[kProfileOption] = *folder;
  return {.runtime = text("runtime", ""),
          .artifact = text("artifact", ""),
          .threads = request.at("threads"),
          .options = std::move(options),
          .precision = text("precision", "fp32"),
          .mode = text("mode", ""),
          .task = text("task", "forward"),
          .device = text("device", "cpu"),
          .model_dir = text("model_dir", ""),
          .seed = optional_field<std::uint64_t>(request, "seed").value_or(0)};
}

// In the order of their data in the file, which is that of the model's parameters.
std::vector<Input> read_inputs(const Json& path) {
  std::vector<Input> inputs;
  if (path.is_null()) return inputs;
  TensorFile file(path.get<std::string>());
  for (const std::string& name : names_in_order(file)) {
    const TensorInfo& tensor = file.tensors().at(name);
    inputs.push_back({name, tensor.dtype, tensor.shape, file.bytes(tensor)});
  }
  return inputs;
}

void write_copies(const std::string& path, const std::vector<Input>& copies) {
  std::vector<TensorSpan> tensors;
  tensors.reserve(copies.size());
  for (const auto& [name, dtype, shape, data] : copies)
    tensors.push_back({name, dtype, shape, std::as_bytes(std::span(data))});
  write_tensors(path, tensors);
}

void write_views(const std::string& path, const std::vector<TensorView>& views) {
  std::vector<TensorSpan> tensors;
  tensors.reserve(views.size());
  for (const auto& [name, dtype, shape, data] : views)
    tensors.push_back({name, dtype, shape, data});
  write_tensors(path, tensors);
}

void write_operators(const std::string& path, const std::vector<OperatorRun>& operators) {
  Json list = Json::array();
  for (const auto& [name, scopes, start_ns, ns, is_fallback] : operators) {
    list.push_back({{"name", name},
                    {"scopes", scopes},
                    {"start_ns", start_ns},
                    {"ns", ns},
                    {"is_fallback", is_fallback}});
  }
  write_file(path, dump_json(list));
}

// Answers mlrace's requests, one at a time.
class Server {
 public:
  explicit Server(const Loader& load) : load_(load) {}

  Json answer(const std::string& line) {
    try {
      Json reply{{"ok", true}};
      handle(Json::parse(line), reply);
      return reply;
    } catch (const WorkerError& error) {
      return refusal(error.kind(), error.what());
    } catch (const LoadError& error) {
      return refusal(WorkerError::Kind::missing, error.what());
    } catch (const Unsupported& error) {
      return refusal(WorkerError::Kind::unsupported, error.what());
    } catch (const std::bad_alloc&) {
      return refusal(WorkerError::Kind::out_of_memory, "an allocation failed");
    } catch (const std::exception& error) {
      return refusal(guess_kind(error), join(split(error.what(), '\n'), " "));
    }
  }

 private:
  void handle(const Json& request, Json& reply) {
    const std::string op = request.at("op");
    if (op == "load") {
      load(request, reply);
    } else if (!runtime_) {
      throw std::runtime_error("no model is loaded; send 'load' first");
    } else if (op == "prepare") {
      prepare(request, reply);
    } else if (op == "step") {
      step(request.at("calls"), reply);
    } else if (op == "outputs") {
      write_outputs(request.at("path"), reply);
    } else if (op == "infer") {
      infer(request);
    } else if (op == "score") {
      score(request);
    } else if (op == "profile") {
      profile(request, reply);
    } else if (op == "watch") {
      write_views(request.at("path"), runtime_->watch());
    } else if (op == "seal") {
      seal(reply);
    } else if (op == "release") {
      runtime_->release();
      kept_outputs_.clear();
      pass_ = {};
      malloc_trim(0);
    } else {
      throw std::runtime_error("unknown op '" + op + "'");
    }
  }

  void load(const Json& request, Json& reply) {
    replicas_ = optional_field<int>(request, "replicas").value_or(1);
    runtime_ = load_(parse_load_request(request));
    malloc_trim(0);  // What loading freed must not count as memory in use.
    reply["versions"] = runtime_->versions();
  }

  void prepare(const Json& request, Json& reply) {
    new_tokens_ = optional_field<int>(request, "new_tokens");
    runtime_->begin_case({.batch = optional_field<int>(request, "batch").value_or(1),
                          .seq = optional_field<int>(request, "seq"),
                          .replicas = replicas_,
                          .new_tokens = new_tokens_});
    reply["shapes"] = runtime_->prepare(read_inputs(request.at("inputs")));
    pass_ = {};
    for (const Json& path : request.value("batches", Json::array())) pass_.add(read_inputs(path));
  }

  void infer(const Json& request) {
    Pass one;
    one.add(read_inputs(request.at("inputs")));
    write_copies(request.at("path"), one.run(*runtime_, [&] { runtime_->step(); }));
  }

  void score(const Json& request) {
    std::vector<Input> inputs = read_inputs(request.at("inputs"));
    std::vector<Input> logits;
    logits.push_back(runtime_->score(input_named(inputs, "input_ids").values<std::int64_t>(),
                                     request.at("kept")));
    write_copies(request.at("path"), logits);
  }

  void profile(const Json& request, Json& reply) {
    Profiler* profiler = runtime_->profiler();
    if (profiler == nullptr) throw Unsupported("this worker has no profiler");
    const int tokens = request.value("first_token", false) ? 1 : new_tokens_.value_or(1);
    std::int64_t wall_ns = 0;
    const auto timed_step = [&] {
      const std::int64_t start = nanoseconds_on(CLOCK_MONOTONIC);
      new_tokens_ ? runtime_->generate(tokens) : runtime_->step();
      wall_ns += nanoseconds_on(CLOCK_MONOTONIC) - start;
    };
    runtime_->drop_outputs();
    const Profile profile = profiler->record([&] {
      if (pass_.is_empty()) {
        timed_step();
      } else {
        pass_.run(*runtime_, timed_step);
      }
    });
    write_operators(request.at("path"), profile.operators);
    reply["wall_ns"] = profile.wall_ns.value_or(wall_ns);
  }

  void step(std::size_t calls, Json& reply) {
    std::vector<std::int64_t> wall(calls);
    std::vector<std::int64_t> cpu(calls);
    std::vector<std::int64_t> first_token;
    for (std::size_t call = 0; call < calls; ++call) {
      const auto timed_step = [&] {
        const std::int64_t cpu_start = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
        const std::int64_t start = nanoseconds_on(CLOCK_MONOTONIC);
        new_tokens_ ? runtime_->generate(*new_tokens_) : runtime_->step();
        wall[call] += nanoseconds_on(CLOCK_MONOTONIC) - start;
        cpu[call] += nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
      };
      if (!pass_.is_empty()) {
        kept_outputs_ = pass_.run(*runtime_, timed_step);
        continue;
      }
      runtime_->drop_outputs();
      timed_step();
      if (new_tokens_.value_or(1) == 1) continue;
      // The Python workers keep the same order, since it decides which call finds the caches warm.
      if (call + 1 == calls) keep_outputs();
      first_token.push_back(time_first_token());
    }
    reply["wall_ns"] = wall;
    reply["cpu_ns"] = cpu;
    if (!first_token.empty()) reply["first_token_ns"] = first_token;
  }

  std::int64_t time_first_token() {
    const std::int64_t start = nanoseconds_on(CLOCK_MONOTONIC);
    runtime_->generate(1);
    return nanoseconds_on(CLOCK_MONOTONIC) - start;
  }

  void keep_outputs() {
    kept_outputs_.clear();
    for (const TensorView& output : runtime_->outputs())
      kept_outputs_.push_back(copy_of(output, output.name));
  }

  void write_outputs(const std::string& path, Json& reply) const {
    if (new_tokens_ > 1 || !pass_.is_empty()) {
      if (!kept_outputs_.empty()) write_copies(path, kept_outputs_);
      reply["written"] = !kept_outputs_.empty();
      return;
    }
    const std::vector<TensorView> outputs = runtime_->outputs();
    if (!outputs.empty()) write_views(path, outputs);
    reply["written"] = !outputs.empty();
  }

  void seal(Json& reply) const {
    Json& effective = reply["effective"] = Json::object();
    for (const auto& [key, setting] : runtime_->effective()) {
      effective[key] = std::visit([](const auto& value) { return Json(value); }, setting);
    }
  }

  const Loader& load_;
  std::unique_ptr<Runtime> runtime_;
  int replicas_ = 1;
  std::optional<int> new_tokens_;  // Only in generation.
  Pass pass_;
  // Those of the latest pass or whole generation, which the runtime has since overwritten.
  std::vector<Input> kept_outputs_;
};

}  // namespace

int serve(const Loader& load, const Capabilities& capabilities) {
  const char* variable = std::getenv(kChannelVariable);
  const auto descriptor = parse_integer(variable == nullptr ? "" : variable);
  if (!descriptor) {
    std::cerr << "this worker is started by mlrace, which passes a socket in MLRACE_FD\n";
    return 2;
  }
  Channel channel(static_cast<int>(*descriptor));
  Server server(load);
  channel.write_line(dump_json(greeting(capabilities)));
  while (const auto line = channel.read_line()) channel.write_line(dump_json(server.answer(*line)));
  return 0;
}

int serve(const Loader& load) { return serve(load, {}); }

}  // namespace mlrace::worker
