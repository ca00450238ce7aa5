#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "domain/status.hpp"
#include "serving/http_client.hpp"

namespace mlrace {

/// Why a request failed.
struct Fault {
  Status status = Status::crashed;  ///< That of a server whose requests all fail so.
  std::string kind;                 ///< What failures are counted by, such as "HTTP 429".
  std::string detail;               ///< In mlrace's or its HTTP library's own words.
  long http_status = 0;
  /// The server's own words. They may repeat a key or a prompt, so they are shown and never stored.
  std::string said;
};

/// What became of one request. Its times count from when it was due, not from when it was sent.
struct Reply {
  std::optional<Fault> fault;
  Seconds latency{};
  std::optional<Seconds> first_token;
  std::string text;  ///< What was generated, or the whole body if that is no stream.
  std::optional<std::int64_t> tokens;
  std::optional<std::int64_t> prompt_tokens;
  bool hit_length = false;  ///< Whether the server says that it stopped at the limit.
  std::vector<double> embedding;
  std::vector<double> scores;  ///< From 0 to 1, in the order of their labels' names.

  /// Of each token after the first.
  [[nodiscard]] std::optional<Seconds> time_per_token() const {
    if (!first_token || tokens.value_or(0) < 2) return std::nullopt;
    return (latency - *first_token) / static_cast<double>(tokens.value_or(0) - 1);
  }
};

using ReplyHandler = std::function<void(Reply)>;

// Each of these reads one kind of reply, within a bound on its size, and hands it to `on_reply`.

std::unique_ptr<HttpReceiver> completion_reader(Instant due, int new_tokens, ReplyHandler on_reply);
std::unique_ptr<HttpReceiver> embedding_reader(Instant due, ReplyHandler on_reply);
std::unique_ptr<HttpReceiver> score_reader(Instant due, ReplyHandler on_reply);
std::unique_ptr<HttpReceiver> document_reader(ReplyHandler on_reply);

}  // namespace mlrace
