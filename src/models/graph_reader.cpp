#include "models/graph_reader.hpp"

#include "models/graph.hpp"
#include "provision/setup_context.hpp"

namespace mlrace {
namespace {

struct Inspect {
  Path graph;
  std::string format;
  std::string reader;
  MLRACE_REQUEST("inspect", graph, format, reader)
};

struct ReadArrays {
  Path path;
  Path output;
  MLRACE_REQUEST("read_arrays", path, output)
};

}  // namespace

GraphDescription GraphReader::describe(const std::string& format) const {
  const Model& model = job.model;
  const Cache::Key key{CacheKind::models,
                       model.name + ", signature",
                       {model.location, job.files.revision, package, MLRACE_VERSION, Inspect::op}};
  return job.setup.cache.remember<GraphDescription>(key, [&](const Path& /*folder*/) {
    job.setup.progress.stage("Reading " + model.name);
    return job.pythons.ask(python, Inspect{loadable_graph(job), format, package});
  });
}

std::optional<Path> GraphReader::examples() const {
  constexpr std::string_view kFile = "examples.safetensors";
  if (!job.setup.plan.examples) return std::nullopt;
  Path given = *job.setup.plan.examples;
  if (lowercase(given.extension().string()) == ".safetensors") return given;
  const auto build = [&](const Path& folder) {
    job.pythons.ask(python, ReadArrays{given, folder / kFile});
  };
  // The model's revision covers this file too.
  const Cache::Key key{
      CacheKind::models, job.model.name + ", inputs", {given, job.files.revision, MLRACE_VERSION}};
  return job.setup.cache.obtain(key, build) / kFile;
}

}  // namespace mlrace
