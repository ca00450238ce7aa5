#include "pipeline.hpp"

#include "common/request.hpp"
#include "openvino/runtime.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace mlrace::bundle {
namespace {

std::vector<Piece> pieces_in(const Json& list) {
  std::vector<Piece> pieces;
  for (const Json& piece : list) {
    pieces.push_back({piece.value("token", std::optional<std::int64_t>()),
                      piece.value("text", std::size_t{0}), piece.at("type")});
  }
  return pieces;
}

TextRules text_rules_in(const Json& json) {
  return {.single = pieces_in(json.at("single")),
          .pair = pieces_in(json.at("pair")),
          .max_tokens = json.at("max_tokens"),
          .cuts_second = json.at("cuts_second"),
          .prompt = json.at("prompt"),
          .word_pattern = json.at("word_pattern"),
          .pad_token = json.at("pad_token"),
          .pads_left = json.at("pads_left")};
}

ImageRules image_rules_in(const Json& json) {
  return {.size = json.at("size").get<std::optional<ImageSize>>(),
          .shortest_edge = json.at("shortest_edge").get<std::optional<std::int64_t>>(),
          .longest_edge = json.at("longest_edge").get<std::optional<std::int64_t>>(),
          .is_bicubic = json.at("filter") == "bicubic",
          .crop = json.at("crop").get<std::optional<ImageSize>>(),
          .crop_rounds = json.at("crop_rounds")};
}

}  // namespace

// One thread, which is the caller's: a pool of its own would contend with the model's.
std::unique_ptr<worker::Runtime> Pipeline::load(const Path& graph) const {
  return openvino::load_compiled({.runtime = runtime,
                                  .artifact = graph,
                                  .options = {{"shapes", "dynamic"}, {"pinning", "false"}},
                                  .precision = "fp32"},
                                 {Shapes()}, extension);
}

Pipeline read_pipeline(const Path& folder, const Path& file) {
  using enum Bundle::Medium;
  const Json json = Json::parse(read_text_file(folder / file));
  const auto path_of = [&](const char* key) {
    return json.contains(key) ? folder / json.at(key).get<std::string>() : Path();
  };
  const auto answer = enum_named<AnswerKind>(json.at("answer").get<std::string>());
  if (!answer) throw Error("this release cannot read {} answers", dump_json(json.at("answer")));
  Pipeline pipeline{
      .medium = worker::parse_choice<Bundle::Medium>(
          "medium", json.at("reads"),
          {{"text", text}, {"pair", pair}, {"image", image}, {"audio", audio}, {"arrays", arrays}}),
      .answer = *answer,
      .labels = json.at("labels").get<Strings>(),
      .pads_exactly = json.at("pads_exactly"),
      .batch = json.at("batch"),
      .rows = json.at("rows").get<std::optional<std::size_t>>(),
      .lengths = json.at("lengths").get<std::vector<std::int64_t>>(),
      .runtime = path_of("runtime"),
      .extension = path_of("extension"),
      .encoder = path_of("encoder"),
      .decoder = path_of("decoder")};
  if (json.contains("text")) pipeline.text = text_rules_in(json.at("text"));
  if (json.contains("image")) pipeline.image = image_rules_in(json.at("image"));
  if (json.contains("sound")) {
    const Json& sound = json.at("sound");
    pipeline.sound = {sound.at("rate"), sound.at("least"),
                      sound.at("most").get<std::optional<std::size_t>>()};
  }
  return pipeline;
}

}  // namespace mlrace::bundle
