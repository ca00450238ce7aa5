#include "models/transformers.hpp"

#include "models/checkpoint_source.hpp"
#include "models/transformer_size.hpp"
#include "models/weight_files.hpp"
#include "tasks/table.hpp"

namespace mlrace {

// Even a folder without a config, so that the error can say what is missing.
bool TransformersSource::claims_files(const Strings& /*names*/) const { return true; }

Strings TransformersSource::needed_files(const Model& model, const Strings& names,
                                         const SetupContext& setup) const {
  if (!contains(names, kConfigFile) && contains(names, "modules.json")) {
    throw InputError(
        "{} starts with no Transformer, and mlrace cannot run sentence-transformers' "
        "StaticEmbedding, WordEmbeddings, BoW or Router",
        model.name);
  }
  if (!contains(names, kConfigFile)) {
    throw InputError("{} has no {}; give a transformers or diffusers model", model.name,
                     kConfigFile);
  }
  Strings needed{std::string(kConfigFile)};
  if (model.weights == Weights::pretrained) {
    const Strings weights = weight_files(names);
    if (weights.empty()) {
      throw InputError(
          "{} has no {} or pytorch_model.bin; add the weights, or pass --weights random",
          model.name, kWeightsFile);
    }
    needed.insert(needed.end(), weights.begin(), weights.end());
  }

  const Plan& plan = setup.plan;
  Preprocessing most = plan.has_users_code() || !plan.texts.empty() || setup.ships
                           ? Preprocessing::tokenizer
                           : Preprocessing::none;
  for (const Case& spec : plan.cases_of(model.name)) {
    const Preprocessing own = definition_of(spec.task).preprocessing(model, plan);
    most =
        std::max(most, setup.ships && own != Preprocessing::none ? Preprocessing::processor : own);
  }
  for (const std::string& name : names) {
    const bool is_trusted_code = plan.trust_remote_code && name.ends_with(".py");
    if (is_trusted_code || (most != Preprocessing::none && is_tokenizer_file(name)) ||
        (most == Preprocessing::processor && is_processor_file(name))) {
      needed.push_back(name);
    }
  }
  return needed;
}

bool TransformersSource::has_weights(const Strings& names) const {
  return !weight_files(names).empty();
}

std::optional<ModelSize> TransformersSource::size(const Json& config, const Case& spec) const {
  return transformer_size(config, spec);
}

const CheckpointSource& transformers_source() {
  static const TransformersSource source({.name = "transformers"});
  return source;
}

}  // namespace mlrace
