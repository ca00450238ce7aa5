#pragma once

#include <functional>
#include <optional>
#include <string>

#include "domain/case.hpp"
#include "serving/reply.hpp"

namespace mlrace {

/// A server, as mlrace asks it: by OpenAI's interface for completions and embeddings, and by that
/// of text-embeddings-inference for scores.
class Endpoint {
 public:
  struct Settings {
    std::string url;  ///< Up to "/completions", which is left out.
    std::optional<std::string> key;
    std::string model;
    std::string forcing = "{}";  ///< The fields that keep it from stopping early, as JSON.
    std::string greedy = "{}";   ///< The fields of every request for text, likewise.
    bool chats = false;          ///< Whether a prompt is sent as a chat's one message.
    std::optional<Scoring> scoring;
    Seconds timeout{};
    /// Called about every 20 ms while mlrace waits for it. It may throw.
    std::function<void()> on_tick;
  };

  /// One request.
  struct Question {
    std::string prompt;
    std::optional<int> new_tokens;  ///< Empty unless it asks for text.
    bool forces_length = false;
  };

  explicit Endpoint(Settings settings) : settings_(std::move(settings)) {}

  /// Sends the question. A later `serve_until` gives the reply to `on_reply`.
  void send(const Question& question, Instant due, ReplyHandler on_reply);
  /// Returns once something has happened, or at `deadline`. If it throws, as on Ctrl-C, every
  /// request in flight is dropped.
  void serve_until(Instant deadline);
  [[nodiscard]] std::size_t in_flight() const { return client_.in_flight(); }

  /// Sends the question by itself, and waits. If the server refuses it for a field that not every
  /// server knows, this and all later questions do without that field.
  Reply ask(const Question& question);
  /// Whether it answers the question as a chat, having no path for plain completions.
  bool only_chats(const Question& question, const Reply& plain);

  /// GETs a URL of the same server.
  Reply fetch(const std::string& url);
  /// Takes the model's name from the server's list: the most like `preferred`, or else the first.
  void choose_model(const std::optional<std::string>& preferred);

  [[nodiscard]] const std::string& model() const { return settings_.model; }
  /// What the server has said, fit to be shown: short, and without the key.
  [[nodiscard]] std::string quote(std::string text) const;

 private:
  [[nodiscard]] std::string body_of(const Question& question) const;
  Reply await(const std::function<void(ReplyHandler)>& begin);

  Settings settings_;
  HttpClient client_;
  Instant next_tick_;
  bool takes_forcing_ = true;
  bool takes_stream_options_ = true;
};

}  // namespace mlrace
