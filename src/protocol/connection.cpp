#include "protocol/connection.hpp"

#include <csignal>

#include "domain/failure.hpp"
#include "domain/json.hpp"
#include "machine/resources.hpp"
#include "protocol/capabilities.hpp"
#include "protocol/version.hpp"
#include "support/paths.hpp"

namespace mlrace {
namespace {

constexpr std::size_t kLongestReason = 600;
constexpr std::size_t kLongestQuote = 200;

Command with_channel(Command command) {
  command.environment[kChannelVariable] = std::to_string(kChannelDescriptor);
  return command;
}

// glibc raises these limits as a process frees large blocks, up to the values here. Below them, the
// heap's layout decides whether each step must fetch its pages anew, which can triple a short step.
Command with_steady_heap(Command command) {
  for (const auto& [name, bytes] : {std::pair{"MALLOC_MMAP_THRESHOLD_", 32 * kMiB},
                                    std::pair{"MALLOC_TRIM_THRESHOLD_", 64 * kMiB}}) {
    if (!environment_variable(name)) command.environment[name] = std::to_string(bytes);
  }
  return command;
}

[[noreturn]] void reject(std::string_view line) {
  throw Failure(Status::crashed, "the worker answered nonsense: {}",
                shorten(printable(line.substr(0, kLongestReason)), kLongestQuote));
}

// Anything of another form counts as unsaid: an older worker was free to use the key as it liked.
Capabilities parse_capabilities(Json said) {
  Capabilities capabilities;
  if (!said.is_object()) return capabilities;
  const Json& tasks = said["tasks"];
  if (tasks.is_array() && std::ranges::all_of(tasks, &Json::is_string)) {
    std::vector<Task>& listed = capabilities.tasks.emplace();
    for (const Json& name : tasks) listed.push_back(Task::named(name.get<std::string>()));
  }
  if (said["replicas"].is_boolean()) capabilities.replicas = said["replicas"].get<bool>();
  return capabilities;
}

[[noreturn]] void throw_refusal(Json& reply) {
  if (reply["ok"] != false || !reply["message"].is_string()) reject(dump_json(reply));
  const std::string message = shorten(reply["message"].get<std::string>(), kLongestReason);
  const Json& kind = reply["kind"];
  if (kind == "input") throw InputError("{}", message);
  if (kind == "unsupported") throw Failure(Status::unsupported, "{}", message);
  if (kind == "missing") throw Failure(Status::setup_failed, "{}", message);
  if (kind == "out_of_memory") throw Failure(Status::out_of_memory, "{}", message);
  throw Failure(Status::crashed, "{}", message);
}

}  // namespace

Connection::Connection(Command command)
    : kills_when_last_alive_(out_of_memory_kills()),
      child_(with_channel(with_steady_heap(std::move(command)))) {}

Connection::Connection(std::shared_ptr<Connection> parent, const Json& request,
                       const WaitOptions& waiting)
    : kills_when_last_alive_(out_of_memory_kills()),
      parent_(std::move(parent)),
      child_([&](KeeperDescriptors descriptors) {
        parent_->child_.send_line(dump_json(request), descriptors);
        return parent_->await_reply(waiting).at("keeper").get<pid_t>();
      }) {}

const Capabilities& Connection::capabilities(const WaitOptions& waiting) {
  if (capabilities_) return *capabilities_;
  Json greeting = receive(waiting);
  if (greeting["hello"] != Json(kGreeting)) reject(dump_json(greeting));
  if (greeting["protocol"] != kProtocolVersion) {
    throw Failure(Status::setup_failed, "the worker speaks protocol {}, and this mlrace {}",
                  dump_json(greeting["protocol"]), kProtocolVersion);
  }
  return capabilities_.emplace(parse_capabilities(greeting["capabilities"]));
}

Json Connection::request(const Json& message, const WaitOptions& waiting) {
  send(message, waiting);
  return await_reply(waiting);
}

void Connection::send(const Json& message, const WaitOptions& waiting) {
  capabilities(waiting);
  child_.send_line(dump_json(message));
}

Json Connection::await_reply(const WaitOptions& waiting) {
  Json reply = receive(waiting);
  kills_when_last_alive_ = out_of_memory_kills();
  if (reply["ok"] != true) throw_refusal(reply);
  return reply;
}

Json Connection::receive(const WaitOptions& waiting) {
  const auto line = child_.read_line(waiting);
  if (!line) explain_death(waiting);
  Json message = parse_json(*line);
  if (!message.is_object()) reject(*line);
  return message;
}

void Connection::explain_death(const WaitOptions& waiting) {
  const Exit exit = child_.wait(waiting);
  // Anyone can send SIGKILL, so only the kernel's own count is evidence of lack of memory.
  if (exit.signal == SIGKILL && out_of_memory_kills() > kills_when_last_alive_) {
    throw Failure(Status::out_of_memory, "the kernel killed the worker for lack of memory");
  }
  const Strings lines = split(child_.output_tail(), '\n');
  throw Failure(Status::crashed, "the worker {}{}", exit.describe(),
                lines.empty() ? "" : "; its last output: " + shorten(lines.back(), kLongestQuote));
}

}  // namespace mlrace
