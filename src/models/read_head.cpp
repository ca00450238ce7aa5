#include "models/read_head.hpp"

namespace mlrace {
namespace {

DescribedInput parse_head_input(const std::string& name, const Json& input,
                                std::int64_t vocabulary) {
  const std::string filling = input.at("filling");
  DescribedInput described{.name = name,
                           .shape = input.at("shape").get<std::vector<std::int64_t>>()};
  described.shape.insert(described.shape.begin(), kBatchAxis);
  if (filling == "noise") return described;
  described.dtype = "I64";
  described.filling = filling == "tokens" ? Filling::tokens : Filling::pattern;
  described.pattern = {filling == "ones" ? 1.0 : 0.0};
  described.vocabulary = vocabulary;
  return described;
}

}  // namespace

void take_head(Signature& signature, const Json& reply) {
  signature.why_no_head = reply.value("why_no_head", signature.why_no_head);
  if (!reply.contains("head")) return;
  const Json& told = reply.at("head");
  Head& head = signature.head.emplace(Head{
      .name = told.at("name"),
      .answer = enum_named<AnswerKind>(told.at("answer").get<std::string>()).value_or(AnswerKind{}),
      .labels = told.at("labels").get<Strings>(),
      .pads_exactly = told.at("pads_exactly")});
  InputRecipe& recipe = signature.recipe;
  for (const auto& [name, input] : told.at("inputs").items()) {
    if (recipe.of_whole_model.empty()) head.has_mixed_shapes = !input.at("free_axes").empty();
    recipe.of_whole_model.push_back(parse_head_input(name, input, recipe.vocab_size));
  }
}

}  // namespace mlrace
