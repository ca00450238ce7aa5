#pragma once

#include "mlrace/bundle.hpp"
#include "support/json.hpp"

namespace mlrace {

/// Whether an example that is a string names a file.
inline bool is_in_files(Bundle::Medium medium) {
  return medium == Bundle::Medium::image || medium == Bundle::Medium::audio;
}

/// Whether only the user knows what the model's outputs mean, so that every answer shows them.
inline bool is_raw(Bundle::Medium medium) { return medium == Bundle::Medium::arrays; }

inline Json nested_lists(std::span<const float> values, std::span<const std::int64_t> shape) {
  if (shape.empty()) return values.front();
  Json lists = Json::array();
  for (std::int64_t index = 0; index < shape.front(); ++index) {
    const std::size_t size = values.size() / static_cast<std::size_t>(shape.front());
    lists.push_back(nested_lists(values.subspan(static_cast<std::size_t>(index) * size, size),
                                 shape.subspan(1)));
  }
  return lists;
}

/// An answer as `mlrace predict` prints it, and as Python's bundles return it. With `with_outputs`,
/// it also has the values that it was read from.
inline Json answer_json(const Bundle::Answer& answer, bool with_outputs) {
  Json json = Json::object();
  if (answer.label) json["label"] = *answer.label;
  if (answer.text) json["text"] = *answer.text;
  if (answer.score) json["score"] = *answer.score;
  if (answer.embedding) json["embedding"] = *answer.embedding;
  const auto add = [&](const char* key, const auto& findings, auto details) {
    if (!findings) return;
    Json& list = json[key] = Json::array();
    for (const Bundle::Finding& one : *findings) {
      list.push_back({{"label", one.label}, {"score", one.score}});
      list.back().update(details(one));
    }
  };
  add("labels", answer.labels, [](const Bundle::Finding& /*one*/) { return Json::object(); });
  add("entities", answer.entities, [](const Bundle::Finding& one) {
    return Json{{"text", one.text}, {"start", one.start}, {"end", one.end}};
  });
  add("objects", answer.objects, [](const Bundle::Finding& one) { return Json{{"box", one.box}}; });
  for (const auto& [name, array] : answer.named_outputs)
    json["named_outputs"][name] = nested_lists(array.values, array.shape);
  if (with_outputs && answer.named_outputs.empty()) json["outputs"] = answer.outputs.values;
  if (answer.is_truncated) json["truncated"] = true;
  if (answer.is_unanswered) json["unanswered"] = true;
  return json;
}

}  // namespace mlrace
