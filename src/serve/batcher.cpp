#include "serve/batcher.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "serve/limits.hpp"

namespace mlrace::serve {

Batcher::Batcher(Predict predict, Size size)
    : predict_(std::move(predict)), size_(size), thread_(&Batcher::work, this) {}

Batcher::~Batcher() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  has_work_.notify_one();
  thread_.join();
}

std::size_t Batcher::tokens_of(const Bundle::Example& example) const {
  constexpr std::size_t kBytesAToken = 4;
  if (example.texts.empty()) return size_.tokens_an_example;
  std::size_t tokens = 2;
  for (const std::string& text : example.texts) tokens += text.size() / kBytesAToken;
  return std::min(tokens, size_.tokens_an_example);
}

void Batcher::add(std::vector<Bundle::Example> examples, Abandoned abandoned, Done done) {
  const std::size_t count = examples.size();
  Waiting request{std::move(examples), std::vector<std::size_t>(count), Answers(count),
                  std::move(abandoned), std::move(done)};
  // Texts of like length then meet in a batch.
  std::iota(request.order.begin(), request.order.end(), 0);
  std::ranges::stable_sort(request.order, {},
                           [&](std::size_t index) { return tokens_of(request.examples[index]); });
  {
    const std::scoped_lock lock(mutex_);
    if (counts_.queued + count > limit::kQueuedExamples)
      throw Refusal(Code::overloaded, "the queue is full; try again later");
    counts_.queued += count;
    waiting_.push_back(std::move(request));
  }
  has_work_.notify_one();
}

Batcher::Counts Batcher::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

void Batcher::work() {
  for (std::unique_lock lock(mutex_);;) {
    has_work_.wait(lock, [&] { return is_closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    const std::vector<Taken> batch = take_batch();
    lock.unlock();
    answer(batch);
    lock.lock();
    std::list<Waiting> finished = take_finished();
    lock.unlock();
    for (Waiting& request : finished) {
      if (request.fault) {
        request.done(*request.fault);
      } else {
        request.done(std::move(request.answers));
      }
    }
    lock.lock();
  }
}

// The requests give an example each in turn, so that a long one holds up a short one for a batch at
// most.
std::vector<Batcher::Taken> Batcher::take_batch() {
  std::vector<Taken> batch;
  std::list<Waiting> emptied;
  for (std::size_t tokens = 0; tokens < size_.tokens && !waiting_.empty();) {
    Waiting& request = waiting_.front();
    if (*request.abandoned) {
      request.fault = Refusal(Code::bad_request, "the client has hung up");
    } else {
      batch.push_back({&request, request.order.back()});
      tokens += tokens_of(request.examples[request.order.back()]);
      request.order.pop_back();
      --counts_.queued;
    }
    std::list<Waiting>& next = request.fault || request.order.empty() ? emptied : waiting_;
    next.splice(next.end(), waiting_, waiting_.begin());
  }
  waiting_.splice(waiting_.begin(), emptied);
  counts_.examples += batch.size();
  counts_.batches += batch.empty() ? 0 : 1;
  return batch;
}

// A batch that fails is halved, until the examples at fault are found.
void Batcher::answer(std::span<const Taken> batch) {
  std::vector<Bundle::Example> examples;
  for (const auto& [request, index] : batch) {
    if (!request->fault) examples.push_back(request->examples[index]);
  }
  if (examples.empty()) return;
  try {
    Answers answers = predict_(examples);
    for (auto next = answers.begin(); const auto& [request, index] : batch) {
      if (!request->fault) request->answers[index] = std::move(*next++);
    }
  } catch (const std::exception& error) {
    if (batch.size() == 1) {
      batch[0].request->fault =
          Refusal(Code::invalid, "input {}: {}", batch[0].index, error.what());
      return;
    }
    answer(batch.first(batch.size() / 2));
    answer(batch.subspan(batch.size() / 2));
  }
}

std::list<Batcher::Waiting> Batcher::take_finished() {
  std::list<Waiting> finished;
  for (auto request = waiting_.begin(); request != waiting_.end();) {
    const auto own = request++;
    if (!own->fault && !own->order.empty()) continue;
    counts_.queued -= own->order.size();
    finished.splice(finished.end(), waiting_, own);
  }
  return finished;
}

}  // namespace mlrace::serve
