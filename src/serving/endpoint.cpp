#include "serving/endpoint.hpp"

#include <algorithm>
#include <utility>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

#include "process/signals.hpp"
#include "serving/prompts.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace mlrace {
namespace {

bool is_refused_as_invalid(const Reply& reply) {
  constexpr long kBadRequest = 400;
  constexpr long kUnprocessable = 422;
  const long status = reply.fault ? reply.fault->http_status : 0;
  return status == kBadRequest || status == kUnprocessable;
}

// Lower is nearer: the very name, the same without its owner, a name that goes on from it as
// "gpt2:latest" does, one that holds it, and any other. Among equals, the shorter adds less.
std::pair<int, std::size_t> distance_of_names(const std::string& wanted,
                                              const std::string& listed) {
  const auto stem_of = [](const std::string& name) {
    return lowercase((Path(name) / "").parent_path().filename().native());
  };
  const std::string stem = stem_of(wanted);
  const std::string other = stem_of(listed);
  const std::array matches{listed == wanted, other == stem, other.starts_with(stem + ':'),
                           other.starts_with(stem), other.find(stem) != std::string::npos};
  const auto rank = std::ranges::find(matches, true) - matches.begin();
  if (stem.empty() || rank == std::ssize(matches)) return {matches.size(), 0};
  return {rank, listed.size()};
}

Strings models_in(const std::string& listing) {
  Strings names;
  const Json json = parse_json(listing);
  if (!json.contains("data")) return names;
  for (const Json& model : json["data"]) {
    if (model.contains("id") && model["id"].is_string())
      names.push_back(model["id"].get<std::string>());
  }
  return names;
}

}  // namespace

std::string Endpoint::body_of(const Question& question) const {
  Json body{{"model", settings_.model}};
  if (settings_.scoring == Scoring::predict) return dump_json({{"inputs", question.prompt}});
  if (settings_.scoring) {
    // Infinity and vLLM have the second name for them.
    body["query"] = query_for(question.prompt);
    for (const char* name : {"texts", "documents"}) body[name] = Strings{question.prompt};
    return dump_json(body);
  }
  if (!question.new_tokens) {
    body["input"] = question.prompt;
    return dump_json(body);
  }
  if (settings_.chats) {
    body["messages"] = Json::array({{{"role", "user"}, {"content", question.prompt}}});
  } else {
    body["prompt"] = question.prompt;
  }
  body.update({{"max_tokens", *question.new_tokens}, {"temperature", 0}, {"stream", true}});
  body.update(parse_json(settings_.greedy));
  if (takes_stream_options_) body["stream_options"] = {{"include_usage", true}};
  if (takes_forcing_ && question.forces_length) body.update(parse_json(settings_.forcing));
  return dump_json(body);
}

void Endpoint::send(const Question& question, Instant due, ReplyHandler on_reply) {
  if (const auto& scoring = settings_.scoring) {
    std::string_view root = settings_.url;
    if (root.ends_with("/v1")) root = root.substr(0, root.rfind('/'));
    client_.start({fmt::format("{}/{}", root, name_of(*scoring)), body_of(question), settings_.key,
                   settings_.timeout},
                  score_reader(due, std::move(on_reply)));
    return;
  }
  const auto& new_tokens = question.new_tokens;
  const char* for_text = settings_.chats ? "/chat/completions" : "/completions";
  client_.start({settings_.url + (new_tokens ? for_text : "/embeddings"), body_of(question),
                 settings_.key, settings_.timeout},
                new_tokens ? completion_reader(due, *new_tokens, std::move(on_reply))
                           : embedding_reader(due, std::move(on_reply)));
}

void Endpoint::serve_until(Instant deadline) try {
  constexpr std::chrono::milliseconds kTick(20);
  client_.serve_until(std::min(deadline, next_tick_));
  if (Instant::clock::now() < next_tick_) return;
  next_tick_ = Instant::clock::now() + kTick;
  throw_if_interrupted();
  if (settings_.on_tick) settings_.on_tick();
} catch (...) {
  client_.cancel_all();
  throw;
}

Reply Endpoint::await(const std::function<void(ReplyHandler)>& begin) {
  Reply answer;
  begin([&](Reply reply) { answer = std::move(reply); });
  while (in_flight() > 0) serve_until(Instant::max());
  return answer;
}

Reply Endpoint::ask(const Question& question) {
  const auto attempt = [&] {
    return await(
        [&](ReplyHandler on_reply) { send(question, Instant::clock::now(), std::move(on_reply)); });
  };
  Reply reply = attempt();
  bool& is_taken = question.forces_length ? takes_forcing_ : takes_stream_options_;
  if (!is_refused_as_invalid(reply) || !question.new_tokens || !is_taken) return reply;
  is_taken = false;
  Reply plainer = attempt();
  is_taken = is_refused_as_invalid(plainer);  // Then that field was not the cause.
  return plainer;
}

// Some servers give that status for a model that they do not know, so only an answer tells.
bool Endpoint::only_chats(const Question& question, const Reply& plain) {
  constexpr std::array kNoSuchPath{404L, 405L, 501L};
  if (settings_.chats || !question.new_tokens || !plain.fault) return false;
  if (!contains(kNoSuchPath, plain.fault->http_status)) return false;
  settings_.chats = true;
  const Reply reply = ask(question);
  settings_.chats = false;
  return !reply.fault || !contains(kNoSuchPath, reply.fault->http_status);
}

Reply Endpoint::fetch(const std::string& url) {
  return await([&](ReplyHandler on_reply) {
    client_.start({url, std::nullopt, settings_.key, settings_.timeout},
                  document_reader(std::move(on_reply)));
  });
}

void Endpoint::choose_model(const std::optional<std::string>& preferred) {
  const Strings offered = models_in(fetch(settings_.url + "/models").text);
  const auto distance = std::bind_front(distance_of_names, preferred.value_or(""));
  const auto nearest = std::ranges::min_element(offered, {}, distance);
  settings_.model = nearest == offered.end() ? preferred.value_or("default") : *nearest;
}

// A server may escape the key's punctuation in any way, or give only a part of it.
std::string Endpoint::quote(std::string text) const {
  constexpr std::size_t kWidth = 200;
  constexpr std::size_t kShortestPart = 5;
  if (!settings_.key) return shorten(printable(text), kWidth);
  boost::replace_all(text, *settings_.key, "[the key]");
  Strings parts;
  boost::split(parts, *settings_.key, !boost::is_alnum());
  for (const std::string& part : parts) {
    if (part.size() >= kShortestPart) boost::replace_all(text, part, "[...]");
  }
  return shorten(printable(text), kWidth);
}

}  // namespace mlrace
