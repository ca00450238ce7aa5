#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <variant>

#include "serve/exchange.hpp"

namespace mlrace::serve {

/// Gives the model the examples of all the requests that are waiting, a batch at a time. It never
/// waits for a batch to fill.
class Batcher {
 public:
  /// Throws BundleError if any example is at fault.
  using Predict = std::function<Answers(const std::vector<Bundle::Example>&)>;
  /// It is called once, on the batcher's thread.
  using Done = std::function<void(std::variant<Answers, Refusal>)>;
  /// Once this is set, the rest of the request is dropped, and it ends as a Refusal.
  using Abandoned = std::shared_ptr<const std::atomic<bool>>;

  /// What a batch may hold. A text counts as its tokens, going by its length.
  struct Size {
    std::size_t tokens = 1;
    std::size_t tokens_an_example = 1;  ///< The most for a text, and always for anything else.
  };

  struct Counts {
    std::size_t queued = 0;
    std::size_t examples = 0;
    std::size_t batches = 0;
  };

  Batcher(Predict predict, Size size);
  Batcher(const Batcher&) = delete;
  Batcher& operator=(const Batcher&) = delete;
  /// Finishes what it has been given.
  ~Batcher();

  /// Throws Refusal if the queue is full.
  void add(std::vector<Bundle::Example> examples, Abandoned abandoned, Done done);
  [[nodiscard]] Counts counts() const;

 private:
  struct Waiting {
    std::vector<Bundle::Example> examples;
    std::vector<std::size_t> order;  // Of those not yet taken, the next one last.
    Answers answers;
    Abandoned abandoned;
    Done done;
    std::optional<Refusal> fault;
  };
  struct Taken {
    Waiting* request;
    std::size_t index;
  };

  [[nodiscard]] std::size_t tokens_of(const Bundle::Example& example) const;
  void work();
  std::vector<Taken> take_batch();
  void answer(std::span<const Taken> batch);
  std::list<Waiting> take_finished();

  Predict predict_;
  Size size_;
  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::list<Waiting> waiting_;  // The one whose turn is next comes first.
  Counts counts_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace mlrace::serve
