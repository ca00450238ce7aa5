#include "serving/served.hpp"

#include <algorithm>
#include <thread>

#include "process/signals.hpp"

namespace mlrace {
namespace {

constexpr std::chrono::milliseconds kBetweenTries(50);

}  // namespace

void Served::start() {
  Endpoint::Settings settings = entry_.endpoint;
  settings.on_tick = [this] {
    watch();
    progress_.tick();
  };
  if (entry_.launch) {
    process_ = std::make_unique<ServerProcess>(*entry_.launch, progress_);
    settings.url.insert(0, process_->origin());
    settings.model = process_->fill(settings.model);
    settings.key = process_->fill("{key}");
  }
  endpoint_ = std::make_unique<Endpoint>(settings);
  if (entry_.launch) {
    await_readiness(entry_.launch->entry.ready);
    process_->expect_prompts();
  }
  if (settings.model.empty()) endpoint_->choose_model(spec_.model);
}

// Loading may take far longer than a request should.
void Served::await_readiness(const std::string& path) {
  const Seconds patience = std::max(entry_.endpoint.timeout, Plan().timeout);
  const Instant began = Instant::clock::now();
  while (endpoint_->fetch(process_->origin() + path).fault) {
    throw_if_interrupted();
    watch();
    if (Instant::clock::now() - began > patience) throw timeout_after(patience);
    std::this_thread::sleep_for(kBetweenTries);
  }
  process_->prepare(patience);
}

void Served::stop() {
  endpoint_.reset();
  process_.reset();
}

void Served::pause() {
  if (process_) process_->child().pause();
}

void Served::resume() {
  if (process_) process_->child().resume();
}

void Served::watch() {
  if (process_) process_->watch();
}

void Served::await_death() {
  constexpr int kLooks = 20;
  for (int look = 0; process_ && look < kLooks; ++look) {
    std::this_thread::sleep_for(kBetweenTries);
    watch();
  }
}

std::optional<Bytes> Served::memory() {
  return process_ ? std::optional(process_->memory()) : std::nullopt;
}

Seconds Served::cpu_time() {
  return process_ ? process_->child().processes().cpu_time() : Seconds(0);
}

}  // namespace mlrace
