#include "serving/endpoint.hpp"

#include <algorithm>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "process/signals.hpp"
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
  if (!question.new_tokens) {
    body["input"] = question.prompt;
    return dump_json(body);
  }
  body.update({{"prompt", question.prompt},
               {"max_tokens", *question.new_tokens},
               {"temperature", 0},
               {"stream", true}});
  if (takes_stream_options_) body["stream_options"] = {{"include_usage", true}};
  if (takes_forcing_ && question.forces_length) body.update(parse_json(settings_.forcing));
  return dump_json(body);
}

void Endpoint::send(const Question& question, Instant due, ReplyHandler on_reply) {
  const auto& new_tokens = question.new_tokens;
  client_.start({settings_.url + (new_tokens ? "/completions" : "/embeddings"), body_of(question),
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

Reply Endpoint::fetch(const std::string& url) {
  return await([&](ReplyHandler on_reply) {
    client_.start({url, std::nullopt, settings_.key, settings_.timeout},
                  document_reader(std::move(on_reply)));
  });
}

void Endpoint::choose_model(const std::optional<std::string>& preferred) {
  const Strings offered = models_in(fetch(settings_.url + "/models").text);
  const std::string stem = lowercase(Path(preferred.value_or("")).filename().string());
  const auto alike = std::ranges::find_if(offered, [&](const std::string& name) {
    return lowercase(name).find(stem) != std::string::npos;
  });
  if (alike != offered.end()) {
    settings_.model = *alike;
  } else {
    settings_.model = offered.empty() ? preferred.value_or("default") : offered.front();
  }
}

std::string Endpoint::quote(std::string text) const {
  constexpr std::size_t kWidth = 200;
  if (settings_.key) boost::replace_all(text, *settings_.key, "[the key]");
  return shorten(printable(text), kWidth);
}

std::string Endpoint::describe(const Fault& fault) const {
  return fault.detail.empty() ? fault.kind : fmt::format("{}: {}", fault.kind, quote(fault.detail));
}

}  // namespace mlrace
