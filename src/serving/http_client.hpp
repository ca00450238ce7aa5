#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "process/descriptor.hpp"
#include "support/units.hpp"

struct curl_sockaddr;  // NOLINT(readability-identifier-naming): the name is libcurl's.

namespace mlrace {

using Instant = std::chrono::steady_clock::time_point;

/// A POST of JSON, or without a body a GET.
struct HttpRequest {
  std::string url;
  std::optional<std::string> body;
  std::optional<std::string> key;  ///< Sent as a bearer token.
  Seconds timeout{};               ///< For the whole exchange.
};

/// How an exchange ended.
struct HttpEnd {
  enum Kind { complete, unreachable, timed_out, cut, abandoned };

  Kind kind = complete;
  long status = 0;
  std::string cause;  ///< In the HTTP library's words, unless it is complete.
};

/// Takes in one reply as it arrives. Neither function may throw.
class HttpReceiver {
 public:
  virtual ~HttpReceiver() = default;

  /// False abandons the exchange.
  virtual bool receive(long status, std::string_view data) = 0;
  virtual void finish(const HttpEnd& end) = 0;
};

/// Runs many exchanges at once on the calling thread, with libcurl. It connects only to the address
/// of each request: it uses no proxy, and follows no redirect.
class HttpClient {
 public:
  HttpClient();
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  void start(const HttpRequest& request, std::unique_ptr<HttpReceiver> receiver);
  /// Serves the exchanges until something has happened, or until `deadline`. Throws Error if this
  /// process may open no more sockets, which is no fault of the server's.
  void serve_until(Instant deadline);
  [[nodiscard]] std::size_t in_flight() const { return exchanges_.size(); }
  /// Drops every exchange, and tells no receiver.
  void cancel_all();

 private:
  struct Exchange;

  static int watch_socket(void* easy, int socket, int wanted, void* self, void* assigned);
  static int set_deadline(void* multi, long ms, void* self);
  static int open_socket(void* self, int purpose, const curl_sockaddr* address);

  void act_on(int socket, int events);
  void finish_exchanges();

  Descriptor poller_;
  Descriptor alarm_;
  void* multi_;
  bool lacks_descriptors_ = false;
  std::optional<Instant> curls_deadline_;
  std::map<void*, std::unique_ptr<Exchange>> exchanges_;  // By libcurl's handle.
};

}  // namespace mlrace
