// The paths of text-embeddings-inference.

#include <algorithm>

#include "answer_json.hpp"
#include "heads/probability.hpp"
#include "serve/embeddings.hpp"
#include "serve/limits.hpp"
#include "serve/request_body.hpp"

namespace mlrace::serve {
namespace {

using Writer = std::function<std::string(const Answers&)>;

// A long text is cut on the right, as the model's library cuts it, unless the request forbids that.
Job tei_job(std::vector<Bundle::Example> examples, const Json& body, Writer write) {
  const Json* side = find_field(body, "truncation_direction");
  if (side != nullptr && lowercase(text_in(*side, "truncation_direction")) != "right")
    throw Refusal(Code::invalid, "texts are truncated only on the right");
  if (flag_in(body, "truncate", true)) return {std::move(examples), std::move(write)};
  return {std::move(examples), [write = std::move(write)](const Answers& answers) {
            if (std::ranges::any_of(answers, &Bundle::Answer::is_truncated))
              throw Refusal(Code::invalid, "a text is longer than the model takes");
            return write(answers);
          }};
}

Job tei_embed(const ServedModel& model, const Json& body) {
  require_text_embedder(model);
  std::vector<Bundle::Example> examples = texts_in(field_of(body, "inputs"), "inputs");
  if (const Json* name = find_field(body, "prompt_name")) {
    const auto prompt = model.rules.text.prompts.find(text_in(*name, "prompt_name"));
    if (prompt == model.rules.text.prompts.end())
      throw Refusal(Code::invalid, "the model has no prompt of that name");
    for (Bundle::Example& example : examples) example.prompt = prompt->second;
  }
  const auto write = [dimensions = dimensions_in(body),
                      normalizes = flag_in(body, "normalize", true)](const Answers& answers) {
    Strings lists;
    for (const Bundle::Answer& answer : answers)
      lists.push_back(list_of(embedding_of(answer, dimensions, normalizes)));
    return '[' + join(lists, ",") + ']';
  };
  return tei_job(std::move(examples), body, write);
}

bool has_scored_labels(const Pipeline& rules) {
  using enum AnswerKind;
  return contains(std::array{one_class, classes, score, scores}, rules.answer);
}

Json by_falling_score(std::vector<Json> items) {
  std::ranges::stable_sort(items, std::greater(), [](const Json& one) { return one.at("score"); });
  return items;
}

// Any other head has no form there, and gets that of `mlrace predict`.
Json predictions_of(const Bundle::Answer& answer, const Pipeline& rules, bool is_raw) {
  if (!has_scored_labels(rules)) return answer_json(answer, is_raw);
  const std::vector<double> logits(answer.outputs.values.begin(), answer.outputs.values.end());
  const auto score_of = [&](double logit) {
    if (is_raw || rules.answer == AnswerKind::scores) return logit;
    if (rules.answer == AnswerKind::score) return answer.score.value_or(logit);
    return rules.answer == AnswerKind::classes ? heads::sigmoid(logit)
                                               : heads::softmax(logit, logits);
  };
  std::vector<Json> items;
  for (const double logit : logits) {
    const std::size_t index = items.size();
    items.push_back({{"score", score_of(logit)},
                     {"label", index < rules.labels.size() ? rules.labels[index] : ""}});
  }
  return by_falling_score(std::move(items));
}

Bundle::Example text_or_pair(const Json& value) {
  if (value.is_array() && (value.empty() || value.size() > 2))
    throw Refusal(Code::invalid, "an input is one text or a pair; give a batch as a list of lists");
  Bundle::Example example;
  if (!value.is_array()) example.texts = {text_in(value, "inputs")};
  for (std::size_t index = 0; value.is_array() && index < value.size(); ++index)
    example.texts.push_back(text_in(value[index], "inputs"));
  return example;
}

Job tei_predict(const ServedModel& model, const Json& body, bool always_lists) {
  if (!model.rules.reads_text() || model.rules.answer == AnswerKind::embedding)
    throw Refusal(Code::wrong_model, "the model is no classifier of texts");
  const Json& inputs = field_of(body, "inputs");
  const bool is_batch = inputs.is_array() && !inputs.empty() && inputs.front().is_array();
  std::vector<Bundle::Example> examples;
  if (is_batch) {
    require_count(inputs.size());
    for (const Json& input : inputs) examples.push_back(text_or_pair(input));
  } else {
    examples.push_back(text_or_pair(inputs));
  }
  const auto write = [&model, gives_list = is_batch || always_lists,
                      is_raw = flag_in(body, "raw_scores", false)](const Answers& answers) {
    Json all = Json::array();
    for (const Bundle::Answer& answer : answers)
      all.push_back(predictions_of(answer, model.rules, is_raw));
    return dump_json(gives_list ? all : all.front());
  };
  return tei_job(std::move(examples), body, write);
}

bool is_reranker(const Pipeline& rules) {
  return rules.answer == AnswerKind::score && rules.reads_text() && !rules.text.pair.empty();
}

Job tei_rerank(const ServedModel& model, const Json& body) {
  if (!is_reranker(model.rules)) throw Refusal(Code::wrong_model, "the model is no reranker");
  const std::string query = text_in(field_of(body, "query"), "query");
  if (!field_of(body, "texts").is_array()) throw Refusal(Code::invalid, "'texts' must be a list");
  std::vector<Bundle::Example> examples = texts_in(body["texts"], "texts");
  // Each pair holds the query.
  if (query.size() * examples.size() > limit::kTextBody)
    throw Refusal(Code::too_large, "the query is too long for so many texts");
  Strings texts;
  const bool returns_texts = flag_in(body, "return_text", false);
  for (Bundle::Example& example : examples) {
    if (returns_texts) texts.push_back(example.texts.front());
    example.texts.insert(example.texts.begin(), query);
  }
  const auto write = [texts, is_raw = flag_in(body, "raw_scores", false)](const Answers& answers) {
    std::vector<Json> ranks;
    for (const Bundle::Answer& answer : answers) {
      const std::size_t index = ranks.size();
      const double logit = answer.outputs.values.at(0);
      ranks.push_back({{"index", index}, {"score", is_raw ? logit : heads::sigmoid(logit)}});
      if (!texts.empty()) ranks.back()["text"] = texts[index];
    }
    return dump_json(by_falling_score(std::move(ranks)));
  };
  return tei_job(std::move(examples), body, write);
}

Json tei_info(const ServedModel& model) {
  const Pipeline& rules = model.rules;
  Json classes{{"id2label", Json::object()}, {"label2id", Json::object()}};
  for (std::size_t index = 0; index < rules.labels.size() && rules.reads_text(); ++index) {
    classes["id2label"][std::to_string(index)] = rules.labels[index];
    classes["label2id"][rules.labels[index]] = index;
  }
  Json type{{is_reranker(rules) ? "reranker" : "classifier", classes}};
  if (rules.answer == AnswerKind::embedding) type = {{"embedding", Json::object()}};
  return {{"model_id", model.name},
          {"served_model_name", model.name},
          {"model_dtype", model.precision},
          {"model_type", type},
          {"max_concurrent_requests", limit::kConnections},
          {"max_input_length", rules.text.max_tokens},
          {"max_batch_tokens", model.batch_tokens},
          {"max_client_batch_size", limit::kExamplesARequest},
          {"auto_truncate", true},
          {"tokenization_workers", 1},
          {"version", MLRACE_VERSION}};
}

// huggingface_hub's client posts every task to the root, and expects a classifier to give a list.
std::optional<Routed> route_tei(const ServedModel& model, const Request& request) {
  const std::string_view path = request.path;
  if (path == "/health" || path == "/info" || (path == "/" && request.method == "GET")) {
    require_method(request, "GET");
    return Response{path == "/info" ? dump_json(tei_info(model)) : ""};
  }
  if (path != "/" && path != "/embed" && path != "/predict" && path != "/rerank")
    return std::nullopt;
  require_method(request, "POST");
  const Json body = object_in(request.body);
  const bool is_root = path == "/";
  if (path == "/embed" || (is_root && model.rules.answer == AnswerKind::embedding))
    return tei_embed(model, body);
  if (path == "/rerank" || (is_root && body.contains("query"))) return tei_rerank(model, body);
  return tei_predict(model, body, is_root);
}

Response refuse_as_tei(const Refusal& refusal) {
  const Code code = refusal.code();
  const char* type = code == Code::wrong_model || code == Code::failed ? "Backend" : "Validation";
  if (code == Code::overloaded) type = "Overloaded";
  return {dump_json({{"error", refusal.what()}, {"error_type", type}}), code};
}

}  // namespace

Dialect tei_dialect() { return {route_tei, refuse_as_tei}; }

}  // namespace mlrace::serve
