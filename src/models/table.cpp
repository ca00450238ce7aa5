#include "models/table.hpp"

#include "models/diffusers.hpp"
#include "models/graph.hpp"
#include "models/onnx_model.hpp"
#include "models/own_model.hpp"
#include "models/peft.hpp"
#include "models/sam.hpp"
#include "models/transformers.hpp"

namespace mlrace {
namespace {

template <typename Predicate>
const ModelSource* first_source(Predicate holds) {
  for (const ModelSource* source : model_sources()) {
    if (holds(*source)) return source;
  }
  return nullptr;
}

}  // namespace

const std::vector<const ModelSource*>& model_sources() {
  static const std::vector<const ModelSource*> table{
      &graph_source(),        &onnx_model_source(), &own_model_source(),
      &diffusers_source(),    &peft_source(),       &sam_source(),
      &transformers_source(),  // Last, since it claims any files.
  };
  return table;
}

const ModelSource* source_for_path(const Path& path) {
  return first_source([&](const ModelSource& source) { return source.claims_path(path); });
}

const ModelSource& source_for_files(const Strings& names) {
  return *first_source([&](const ModelSource& source) { return source.claims_files(names); });
}

const ModelSource& source_for_config(const Path& main, const Strings& names) {
  const ModelSource& by_files = source_for_files(names);
  const std::string type = by_files.model_type(main);
  const ModelSource* by_type =
      first_source([&](const ModelSource& source) { return source.claims_type(type); });
  return by_type != nullptr ? *by_type : by_files;
}

const ModelSource& source_of(const Model& model) {
  if (model.origin.known()) return source_for_files({});
  const std::string name = model.origin.name();
  const ModelSource* found =
      first_source([&](const ModelSource& source) { return source.traits().name == name; });
  if (found != nullptr) return *found;
  throw InputError("{} is of the kind '{}', which this mlrace cannot read; upgrade mlrace",
                   model.name, name);
}

}  // namespace mlrace
