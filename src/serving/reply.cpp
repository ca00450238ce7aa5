#include "serving/reply.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "serving/event_stream.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

constexpr long kHttpOk = 200;

// Null unless `json` is an object that has the key.
const Json& member_of(const Json& json, const char* key) {
  static const Json absent;
  const auto found = json.find(key);
  return found == json.end() ? absent : *found;
}

const Json& first_item(const Json& json) {
  return json.is_array() && !json.empty() ? json.front() : member_of(json, "");
}

std::optional<std::int64_t> count_in(const Json& usage, const char* key) {
  constexpr std::uint64_t kMost = 1U << 30U;
  const Json& count = member_of(usage, key);
  if (!count.is_number_unsigned() || count.get<std::uint64_t>() > kMost) return std::nullopt;
  return count.get<std::int64_t>();
}

// Servers put their words in one of several places.
std::string message_in(const std::string& body) {
  const Json json = parse_json(body);
  for (const Json* place :
       {&member_of(member_of(json, "error"), "message"), &member_of(json, "error"),
        &member_of(json, "message"), &member_of(json, "detail")}) {
    if (place->is_string()) return place->get<std::string>();
  }
  return json.is_discarded() ? std::string(trim(body)) : dump_json(json);
}

// There is no fixed list of the reasons for which a completion may end well.
bool is_failure_reason(const std::string& reason) {
  const auto is_in_it = [text = lowercase(reason)](const char* word) {
    return text.find(word) != std::string::npos;
  };
  return std::ranges::any_of(std::array{"abort", "cancel", "error", "fail", "filter", "timeout"},
                             is_in_it);
}

// What all replies have in common: their status, their bound, and how an exchange can fail.
class ReplyReader : public HttpReceiver {
 public:
  ReplyReader(Instant due, Bytes most, ReplyHandler on_reply)
      : due_(due), most_(most), on_reply_(std::move(on_reply)) {}

  bool receive(long status, std::string_view data) final {
    constexpr Bytes kMostOfAnError = 16 * kKiB;
    size_ += data.size();
    if (status != kHttpOk) {
      reply_.text += data;
      return size_ < kMostOfAnError;
    }
    if (size_ > most_) {
      fail("too large", fmt::format("the reply passed {}", format_bytes(most_)));
    } else {
      read(data);
    }
    return !reply_.fault;
  }

  void finish(const HttpEnd& end) final {
    if (reply_.latency == Seconds(0)) reply_.latency = elapsed();
    if (end.status != kHttpOk && end.status != 0) {
      reply_.fault = {Status::crashed, fmt::format("HTTP {}", end.status),
                      end.status / 100 == 3 ? "mlrace follows no redirect; give the final URL" : "",
                      end.status, message_in(reply_.text)};
    } else if (end.kind == HttpEnd::unreachable) {
      reply_.fault = {Status::setup_failed, "no connection", end.cause};
    } else if (end.kind == HttpEnd::timed_out && !is_whole()) {
      reply_.fault = {Status::timeout, "timeout", "raise --timeout if a request needs longer"};
    } else if (end.kind == HttpEnd::cut && !is_whole()) {
      reply_.fault = {Status::crashed, "cut off", end.cause};
    } else if (!reply_.fault) {
      conclude();
    }
    if (reply_.fault) reply_.text = {};
    on_reply_(std::move(reply_));
  }

 protected:
  virtual void read(std::string_view data) { reply_.text += data; }
  // Whether the answer has said itself that it is over, whatever then becomes of the connection.
  [[nodiscard]] virtual bool is_whole() const { return false; }
  virtual void conclude() {}

  void fail(std::string kind, std::string detail, Status status = Status::wrong_output) {
    if (!reply_.fault) reply_.fault = {status, std::move(kind), std::move(detail)};
  }

  void fail_by_its_word(std::string said) {
    if (!reply_.fault) reply_.fault = {.kind = "error in the stream", .said = std::move(said)};
  }
  [[nodiscard]] Seconds elapsed() const { return Instant::clock::now() - due_; }
  [[nodiscard]] Reply& reply() { return reply_; }

 private:
  Instant due_;
  Bytes most_;
  ReplyHandler on_reply_;
  Bytes size_ = 0;
  Reply reply_;
};

class CompletionReader final : public ReplyReader {
 public:
  // An event for one token takes a few hundred bytes.
  CompletionReader(Instant due, int new_tokens, ReplyHandler on_reply)
      : ReplyReader(due, 256 * kKiB + 4 * kKiB * static_cast<Bytes>(new_tokens),
                    std::move(on_reply)) {}

 private:
  void read(std::string_view data) override {
    events_.feed(data, std::bind_front(&CompletionReader::read_event, this));
  }

  [[nodiscard]] bool is_whole() const override { return is_done_; }

  void conclude() override {
    events_.finish(std::bind_front(&CompletionReader::read_event, this));
    if (!has_choices_) fail("no stream", "the reply holds no streamed completion");
    if (!is_done_ && !has_finished_) fail("cut off", "the stream ended midway", Status::crashed);
    if (reply().text.empty()) fail("no text", "the reply holds no text");
  }

  void read_event(std::string_view name, std::string_view data) {
    if (is_done_ || trim(data).empty()) return;
    if (trim(data) == "[DONE]") {
      is_done_ = true;
      reply().latency = elapsed();
      return;
    }
    const Json event = parse_json(data);
    if (name == "error" || !member_of(event, "error").is_null())
      fail_by_its_word(message_in(std::string(data)));
    // One of another name, such as a ping, may hold anything.
    if (!event.is_object() && (name.empty() || name == "message"))
      fail("malformed", "an event is no JSON object");
    read_choice(first_item(member_of(event, "choices")));
    const Json& usage = member_of(event, "usage");
    if (const auto tokens = count_in(usage, "completion_tokens")) reply().tokens = tokens;
    if (const auto tokens = count_in(usage, "prompt_tokens")) reply().prompt_tokens = tokens;
  }

  void read_choice(const Json& choice) {
    has_choices_ = has_choices_ || choice.is_object();
    const Json& delta = member_of(choice, "delta");
    // A server may give the same piece under two of these names.
    for (const Json* place :
         {&member_of(delta, "reasoning_content"), &member_of(delta, "reasoning")}) {
      if (add_text(*place)) break;
    }
    if (!add_text(member_of(delta, "content"))) add_text(member_of(choice, "text"));
    if (const auto* reason = member_of(choice, "finish_reason").get_ptr<const std::string*>()) {
      has_finished_ = has_finished_ || !reason->empty();
      reply().hit_length = reply().hit_length || *reason == "length";
      if (is_failure_reason(*reason)) fail_by_its_word(*reason);
    }
  }

  // Returns whether there was any.
  bool add_text(const Json& piece) {
    const auto* text = piece.get_ptr<const std::string*>();
    if (text == nullptr || text->empty()) return false;
    if (!reply().first_token) reply().first_token = elapsed();
    reply().text += *text;
    return true;
  }

  EventStream events_;
  bool has_choices_ = false;
  bool has_finished_ = false;
  bool is_done_ = false;
};

class EmbeddingReader final : public ReplyReader {
 public:
  EmbeddingReader(Instant due, ReplyHandler on_reply)
      : ReplyReader(due, kMiB, std::move(on_reply)) {}

 private:
  void conclude() override {
    const Json json = parse_json(std::exchange(reply().text, {}));
    const Json& values = member_of(first_item(member_of(json, "data")), "embedding");
    if (!values.is_array() || values.empty() || !std::ranges::all_of(values, &Json::is_number)) {
      fail("malformed", "the reply holds no embedding");
      return;
    }
    values.get_to(reply().embedding);
    reply().prompt_tokens = count_in(member_of(json, "usage"), "prompt_tokens");
  }
};

class ScoreReader final : public ReplyReader {
 public:
  ScoreReader(Instant due, ReplyHandler on_reply) : ReplyReader(due, kMiB, std::move(on_reply)) {}

 private:
  void conclude() override {
    const Json json = parse_json(std::exchange(reply().text, {}));
    std::map<std::string, double> by_label;
    for (const Json& item : json.is_array() ? json : member_of(json, "results")) {
      const Json& label = member_of(item, "label");
      for (const char* key : {"score", "relevance_score"}) {
        if (const Json& score = member_of(item, key); score.is_number())
          by_label[label.is_string() ? label.get<std::string>() : ""] = score.get<double>();
      }
    }
    for (const auto& [label, score] : by_label) reply().scores.push_back(score);
    if (by_label.empty()) fail("malformed", "the reply holds no score");
  }
};

}  // namespace

std::unique_ptr<HttpReceiver> completion_reader(Instant due, int new_tokens,
                                                ReplyHandler on_reply) {
  return std::make_unique<CompletionReader>(due, new_tokens, std::move(on_reply));
}

std::unique_ptr<HttpReceiver> embedding_reader(Instant due, ReplyHandler on_reply) {
  return std::make_unique<EmbeddingReader>(due, std::move(on_reply));
}

std::unique_ptr<HttpReceiver> score_reader(Instant due, ReplyHandler on_reply) {
  return std::make_unique<ScoreReader>(due, std::move(on_reply));
}

std::unique_ptr<HttpReceiver> document_reader(ReplyHandler on_reply) {
  return std::make_unique<ReplyReader>(Instant::clock::now(), kMiB, std::move(on_reply));
}

}  // namespace mlrace
