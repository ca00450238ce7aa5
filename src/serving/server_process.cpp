#include "serving/server_process.hpp"

#include <algorithm>
#include <random>

#include <sys/socket.h>

#include <netinet/in.h>

namespace mlrace {
namespace {

// The kernel hands ports out at random, so another program is unlikely to take this one meanwhile.
int free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* general = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(probe.get(), general, size) != 0 || getsockname(probe.get(), general, &size) != 0)
    throw Failure(Status::setup_failed, "there is no free port: {}", last_system_error());
  return ntohs(address.sin_port);
}

// Other users of the machine can reach its port.
std::string random_key() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", device(), device(), device(), device());
}

// The last line that speaks of an error, or else the last line.
std::string last_words_of(const Child& child) {
  constexpr std::size_t kWidth = 300;
  const Strings lines = split(child.output_tail(), '\n');
  if (lines.empty()) return "";
  const auto error = std::find_if(lines.rbegin(), lines.rend(), [](const std::string& line) {
    return lowercase(line).find("error") != std::string::npos || line.starts_with("panic:");
  });
  return ": " + shorten(printable(error == lines.rend() ? lines.back() : *error), kWidth);
}

}  // namespace

std::string fill_placeholders(std::string_view text, const StringMap& values) {
  std::string filled;
  while (!text.empty()) {
    const std::size_t end = text.front() == '{' ? text.find('}') : std::string_view::npos;
    const auto value = end == std::string_view::npos
                           ? values.end()
                           : values.find(std::string(text.substr(1, end - 1)));
    filled += value == values.end() ? text.substr(0, 1) : value->second;
    text.remove_prefix(value == values.end() ? 1 : end + 1);
  }
  return filled;
}

ServerProcess::ServerProcess(const ServerLaunch& launch, Progress& progress)
    : launch_(launch),
      progress_(progress),
      waiting_{.on_output = [&progress](std::string_view text) { progress.child_output(text); }},
      values_(set_up(launch)),
      child_(serving_command()) {}

// The model is linked into the folder, so that no file or command has to quote the user's path.
StringMap ServerProcess::set_up(const ServerLaunch& launch) {
  StringMap values = launch.values;
  std::filesystem::remove_all(launch.folder);
  std::filesystem::create_directories(launch.folder);
  std::filesystem::create_symlink(values.at("model"), launch.folder / "model");
  values["model"] = launch.folder / "model";
  values["folder"] = launch.folder;
  values["key"] = random_key();
  values["port"] = std::to_string(free_port());
  for (const auto& [name, content] : launch.entry.files)
    write_file(launch.folder / name, fill_placeholders(content, values));
  return values;
}

Command ServerProcess::command_for(const Strings& arguments) const {
  Command command = launch_.command;
  for (const std::string& argument : arguments) command.arguments.push_back(fill(argument));
  for (const auto& [name, value] : launch_.entry.variables) command.environment[name] = fill(value);
  return command;
}

Command ServerProcess::serving_command() const {
  Command command = command_for(launch_.entry.arguments);
  for (const std::string& argument : launch_.arguments) command.arguments.push_back(fill(argument));
  return command;
}

std::string ServerProcess::origin() const { return "http://127.0.0.1:" + values_.at("port"); }

void ServerProcess::prepare(Seconds timeout) {
  if (launch_.entry.prepare.empty()) return;
  Child step(command_for(launch_.entry.prepare));
  const Exit exit = step.wait({timeout, [this] { watch(); }, waiting_.on_output});
  if (!exit.succeeded())
    throw Failure(Status::setup_failed, "it could not take the model in{}", last_words_of(step));
}

void ServerProcess::watch() {
  if (!child_.has_line(waiting_) || child_.read_line(waiting_)) return;
  const Exit exit = child_.wait(waiting_);
  const std::string words = last_words_of(child_);
  if (expects_prompts_ && !words.empty()) progress_.note("A server has ended" + words);
  throw Failure(Status::crashed, "the server {}{}", exit.describe(), expects_prompts_ ? "" : words);
}

Bytes ServerProcess::memory() {
  ProcessTree& processes = child_.processes();
  processes.refresh();
  return processes.members().size() > 1 ? processes.proportional_memory()
                                        : processes.memory().resident;
}

}  // namespace mlrace
