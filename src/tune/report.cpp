#include "tune/report.hpp"

#include "domain/json.hpp"
#include "support/record.hpp"
#include "tune/rejections.hpp"
#include "tune/summary.hpp"

namespace mlrace {
namespace {

Json json_of_one(const Tuning& tuning, const Run& run) {
  Json json{{"schema", 1},
            {"run", run.id.empty() ? Json() : Json(run.id)},
            {"tags", run.plan.tags},
            {"sentence", tuning_sentence(tuning)},
            {"bundle", nullptr},
            {"recipe", nullptr},
            {"ladder", Json::array()},
            {"winner", nullptr},
            {"check", nullptr},
            {"served", nullptr},
            {"guesses", encode(tuning.guesses)},
            {"library", tuning.library.empty() ? Json() : Json(tuning.library)},
            {"fault", tuning.fault},
            {"too_few_examples", tuning.too_few},
            {"prospect", prospect(tuning)},
            {"errors", tuning.errors},
            {"rejected", encode(rejections_in(tuning))},
            {"excluded", Json::array()},
            {"stages", Json::array()}};
  if (const auto& winner = tuning.winner) {
    const auto& [value, low, high] = tuning.speedup;
    if (!tuning.bundle.empty()) json["bundle"] = tuning.bundle;
    json["winner"] = {{"name", winner->name},
                      {"stack", winner->stack},
                      {"precision", winner->precision.value_or(Precision()).name()},
                      {"threads", as_run_by(*winner, tuning.stages.back().outcome().spec).threads},
                      {"options", winner->options},
                      {"latency_ms", tuning.result.latency_ms.median},
                      {"speedup", {{"value", value}, {"low", low}, {"high", high}}},
                      {"error", tuning.error_of(tuning.result)},
                      {"peak_rss_mib", tuning.result.peak_rss_mib},
                      {"cost_per_million", tuning.served.value_or(tuning.result).cost_per_million}};
  }
  if (const auto& recipe = tuning.recipe) {
    json.update(Json{{"recipe", recipe->file ? Json(recipe->file->string()) : Json()},
                     {"ladder", encode(recipe->ladder)},
                     {"recipe_over_winner", encode(recipe->over_winner)},
                     {"search_s", recipe->took.count()}});
  }
  if (tuning.served) {
    json["served"] = {{"name", tuning.served->name},
                      {"max_rate", tuning.served->serving.value_or(Serving()).max_rate}};
  }
  if (const auto& check = tuning.check) {
    json["check"] = {{"examples", check->examples},
                     {"hard_texts", check->hard_texts},
                     {"error", check->error},
                     {"quality", check->quality}};
  }
  for (const Result& result : tuning.excluded) {
    json["excluded"].push_back(
        {{"name", result.name}, {"status", name_of(result.status)}, {"reason", result.reason}});
  }
  for (const Tuning::Stage& stage : tuning.stages) {
    json["stages"].push_back({{"title", stage.title}, {"run", run.id}, {"case", stage.outcome()}});
  }
  return json;
}

}  // namespace

Json tuning_json(const Tuning& tuning) {
  Json json = json_of_one(tuning, tuning.run);
  for (const Tuning& beside : tuning.beside) {
    json["beside"] = json_of_one(beside, tuning.run);
    json["bundle"] = json["beside"]["bundle"];
  }
  return json;
}

}  // namespace mlrace
