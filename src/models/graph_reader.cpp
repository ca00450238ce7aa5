#include "models/graph_reader.hpp"

#include "models/graph.hpp"
#include "provision/setup_context.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

GraphInput parse_graph_input(const Json& input) {
  return {.name = input.at("name"),
          .shape = input.at("shape").get<std::optional<Shape>>(),
          .axes = input.at("axes").get<Strings>(),
          .dtype = input.at("dtype"),
          .is_exact = input.value("is_exact", false),
          .is_sequence = input.value("is_sequence", false),
          .rows = input.value("rows", Json()).get<std::optional<std::int64_t>>()};
}

GraphDescription parse_inspection(const Json& reply) {
  GraphDescription description{
      .precision = Precision::named(reply.at("precision").get<std::string>()),
      .generates = reply.value("generates", false),
      .needs_compiling = reply.value("needs_compiling", false),
      .has_state = reply.value("has_state", false),
      .max_tokens = reply.value("max_tokens", Json()).get<std::optional<int>>()};
  if (!reply.contains("inputs")) return description;
  std::vector<GraphInput>& inputs = description.inputs.emplace();
  for (const Json& input : reply.at("inputs")) inputs.push_back(parse_graph_input(input));
  return description;
}

}  // namespace

GraphDescription GraphReader::describe(const std::string& format) const {
  constexpr std::string_view kFile = "graph.json";
  const Model& model = job.model;
  const auto build = [&](const Path& folder) {
    job.setup.progress.stage("Reading " + model.name);
    const Json request{
        {"op", "inspect"}, {"graph", loadable_graph(job)}, {"format", format}, {"reader", package}};
    write_file(folder / kFile, dump_json(job.pythons.ask(python, request)));
  };
  const Cache::Key key{
      CacheKind::models,
      model.name + ", signature",
      {model.location, job.files.revision, package, MLRACE_VERSION, std::string(kFile)}};
  return parse_inspection(parse_json(read_text_file(job.setup.cache.obtain(key, build) / kFile)));
}

std::optional<Path> GraphReader::examples() const {
  constexpr std::string_view kFile = "examples.safetensors";
  if (!job.setup.plan.examples) return std::nullopt;
  Path given = *job.setup.plan.examples;
  if (lowercase(given.extension().string()) == ".safetensors") return given;
  const auto build = [&](const Path& folder) {
    job.pythons.ask(python, {{"op", "read_arrays"}, {"path", given}, {"output", folder / kFile}});
  };
  // The model's revision covers this file too.
  const Cache::Key key{
      CacheKind::models, job.model.name + ", inputs", {given, job.files.revision, MLRACE_VERSION}};
  return job.setup.cache.obtain(key, build) / kFile;
}

}  // namespace mlrace
