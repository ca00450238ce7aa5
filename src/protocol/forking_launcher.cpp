#include "protocol/forking_launcher.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "domain/failure.hpp"
#include "process/jobs.hpp"
#include "process/signals.hpp"
#include "support/record.hpp"

namespace mlrace {
namespace {

struct AskImports {
  Json request;
  MLRACE_REQUEST("imports", request)
};

struct Fork {
  Path keeper;
  decltype(Launch::variables) variables;
  std::vector<int> cpus;
  MLRACE_REQUEST("fork", keeper, variables, cpus)
};

}  // namespace

struct ForkingLauncher::Parent {
  enum class State { waiting, importing, ready, failed };

  [[nodiscard]] bool is_pending() const {
    return state == State::waiting || state == State::importing;
  }
  [[nodiscard]] Seconds age() const { return std::chrono::steady_clock::now() - began; }
  void fail() {
    state = State::failed;
    connection.reset();
  }
  // Itself, or else the nearest below it that can fork; null if none can.
  Parent* usable() {
    Parent* found = this;
    while (found != nullptr && found->state != State::ready) found = found->below.get();
    return found;
  }

  std::string key;
  ParentPointer below;
  Json layer;
  std::optional<Seconds> timeout;

  State state = State::waiting;
  std::shared_ptr<Connection> connection;
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  int suspensions = suspension_count();
  HeadStart head_start;  // With those below it.
  Bytes heap = 0;        // The same.
  bool has_forked = false;
};

ForkingLauncher::ForkingLauncher(Path keeper_program, Progress& progress)
    : keeper_program_(std::move(keeper_program)),
      progress_(progress),
      waiting_{.timeout = std::chrono::minutes(1),
               .on_output = [&progress](std::string_view text) { progress.child_output(text); }} {}

HeadStart ForkingLauncher::prepare(const Launch& launch) {
  const ParentPointer parent = parent_for(launch);
  if (!parent) return {};

  for (advance(); parent->is_pending(); advance()) sleep();
  const Parent* usable = parent->usable();
  return usable == nullptr ? HeadStart{} : usable->head_start;
}

bool ForkingLauncher::is_prepared(const Launch& launch) {
  const ParentPointer parent = parent_for(launch);
  advance();
  for (Parent* one = parent.get(); one != nullptr && one->is_pending(); one = one->below.get())
    one->head_start.overlapped = true;
  return !parent || !parent->is_pending();
}

std::vector<Child*> ForkingLauncher::at_work() {
  std::vector<Child*> children;
  for (const auto& [key, parent] : parents_) {
    if (parent->state == Parent::State::importing) children.push_back(&parent->connection->child());
  }
  return children;
}

void ForkingLauncher::finish() {
  for (advance(); !at_work().empty(); advance()) sleep();
}

std::unique_ptr<Connection> ForkingLauncher::launch(const Launch& launch) {
  prepare(launch);
  const ParentPointer parent = parent_for(launch);
  while (Parent* usable = parent ? parent->usable() : nullptr) {
    if (auto forked = fork(*usable, launch)) return forked;
  }
  return Launcher::launch(launch);
}

std::string ForkingLauncher::imports_of(const Launch& launch) {
  const ParentPointer parent = parent_for(launch);
  return parent ? parent->key : "";
}

void ForkingLauncher::fit_into(Bytes room) {
  Bytes held = 0;
  for (const auto& [key, parent] : parents_) {
    const Bytes shared = parent->below ? parent->below->heap : 0;
    held += parent->heap - std::min(parent->heap, shared);
  }
  if (held <= room) return;

  const auto is_idle = [](const auto& entry) {
    const ParentPointer& parent = entry.second;
    return parent->has_forked && parent.use_count() == 1 && parent->connection.use_count() == 1;
  };
  while (std::erase_if(parents_, is_idle) > 0) {
  }
}

// Null if the worker gets a fresh process.
ForkingLauncher::ParentPointer ForkingLauncher::parent_for(const Launch& launch) {
  if (launch.purpose.empty() || launch.series >= kSeries) return nullptr;
  const KeepTurn keep_turn;
  const ParentPointer root = root_for(launch);
  if (root->state == Parent::State::failed) return nullptr;

  Json layers;
  try {
    const Json request = message_of(AskImports{parse_json(launch.purpose)});
    layers = root->connection->request(request, waiting_).at("layers");
  } catch (const Failure&) {
    root->fail();
    return nullptr;
  }

  ParentPointer top = root;
  for (const Json& layer : layers) {
    const std::string key = top->key + dump_json(layer);
    ParentPointer& next = parents_[key];
    if (!next) next = std::make_shared<Parent>(Parent{key, top, layer, launch.timeout});
    top = next;
  }
  return top == root ? nullptr : top;
}

ForkingLauncher::ParentPointer ForkingLauncher::root_for(const Launch& launch) {
  Command command = launch.command;
  command.cpus.clear();
  const std::string key =
      dump_json(Json::array({command.arguments, command.environment, launch.series}));
  ParentPointer& root = parents_[key];
  if (root) return root;

  root = std::make_shared<Parent>(Parent{key});
  try {
    root->connection = std::make_shared<Connection>(command);
    root->connection->capabilities(waiting_);
    root->head_start.time = root->age();
    root->state = Parent::State::ready;
  } catch (const Failure&) {
    root->fail();
  }
  return root;
}

void ForkingLauncher::advance() {
  const KeepTurn keep_turn;
  // Those that end make room for those that wait.
  for (const auto state : {Parent::State::importing, Parent::State::waiting}) {
    for (const auto& [key, parent] : parents_) {
      try {
        if (parent->state == state) advance(*parent);
      } catch (const Failure&) {
        parent->fail();
      }
    }
  }
}

void ForkingLauncher::advance(Parent& parent) {
  Parent& below = *parent.below;
  if (below.is_pending()) return;

  if (parent.state == Parent::State::waiting) {
    if (at_work().size() >= std::thread::hardware_concurrency()) return;
    if (below.state == Parent::State::ready) parent.connection = fork(below, {});
    if (!parent.connection) {
      parent.fail();
      return;
    }
    Json request = parent.layer;
    request["op"] = "import";
    parent.connection->send(request, waiting_);
    parent.state = Parent::State::importing;
    parent.began = std::chrono::steady_clock::now();
    parent.suspensions = suspension_count();
  }

  Child& child = parent.connection->child();
  const bool is_undisturbed = parent.suspensions == suspension_count();
  if (!child.has_line(waiting_)) {
    if (is_undisturbed && parent.timeout && parent.age() > *parent.timeout) parent.fail();
    return;
  }

  const Seconds took(parent.connection->await_reply(waiting_).at("seconds").get<double>());
  const auto& [time_below, overlapped_below] = below.head_start;
  parent.head_start = {
      time_below && is_undisturbed ? std::optional(*time_below + took) : std::nullopt,
      parent.head_start.overlapped || overlapped_below};
  child.processes().refresh();
  parent.heap = child.processes().memory().anonymous;
  parent.state = Parent::State::ready;
}

void ForkingLauncher::sleep() {
  throw_if_interrupted();
  for (const auto& [key, parent] : parents_) {
    if (parent->state != Parent::State::importing) continue;
    progress_.detail("importing " + parent->layer.at("modules").at(0).get<std::string>());
    parent->head_start.overlapped = parent->head_start.overlapped || is_side_by_side();
  }
  Child::await_any(at_work());
}

// Null if the parent has failed.
std::unique_ptr<Connection> ForkingLauncher::fork(Parent& parent, const Launch& launch) {
  const KeepTurn keep_turn;
  const Json request = message_of(Fork{keeper_program_, launch.variables, launch.command.cpus});
  try {
    parent.has_forked = true;
    return std::make_unique<Connection>(parent.connection, request, waiting_);
  } catch (const Failure&) {
    parent.fail();
    return nullptr;
  }
}

}  // namespace mlrace
