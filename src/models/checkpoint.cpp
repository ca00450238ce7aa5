#include "models/checkpoint.hpp"

#include <algorithm>

#include "domain/checkpoint.hpp"
#include "models/checkpoint_source.hpp"
#include "models/config.hpp"
#include "models/model_source.hpp"
#include "models/tokenize.hpp"
#include "models/weight_files.hpp"
#include "provision/cache.hpp"
#include "tasks/limits.hpp"

namespace mlrace {
namespace {

struct Seed {
  std::uint64_t seed = 0;
  Path output;
  MLRACE_REQUEST("seed", seed, output)
};

bool is_seeded(const Model& model) { return model.weights == Weights::random; }

bool is_as_published(const Model& model) {
  return !is_seeded(model) && !model.layers && !model.image_size && model.overrides.empty();
}

// Spares minutes of seeding, and gigabytes of disk, for a model that fits in no case.
void require_room(const Signature& signature, const ModelJob& job) {
  const Plan& plan = job.setup.plan;
  if (plan.has_users_code()) return;
  std::optional<Failure> failure;
  for (const Case& spec : plan.cases_of(job.model.name)) {
    for (const Case& own : plan.as_run(spec)) {
      failure = why_too_large(signature, own, job.setup.room_for(own));
      if (!failure) return;
    }
  }
  if (failure) throw Failure(*failure);
}

// A folder in the cache with the changed config, its weights, and links to the tokenizer and code.
Path derive_folder(const CheckpointSource& source, const ModelJob& job, const Json& config,
                   const Checkpoint& checkpoint) {
  const Model& model = job.model;
  Strings linked = job.files.folder ? files_in(*job.files.folder) : Strings();
  std::erase_if(linked, [](const std::string& name) {
    return !is_tokenizer_file(name) && !name.ends_with(".py");
  });
  std::ranges::copy_if(job.files.needed, std::back_inserter(linked), is_processor_file);

  const auto build = [&](const Path& folder) {
    write_config(folder / kConfigFile, config);
    link_files(job.files.main.parent_path(), linked, folder);
    if (is_seeded(model)) {
      source.ask(job, "Seeding", folder, Seed{job.setup.plan.seed, folder / kWeightsFile});
    } else {
      source.place_weights(job, config, folder);
    }
  };

  std::string label = model.name;
  if (is_seeded(model)) label += ", seeded";
  if (model.layers) label += fmt::format(", {} layers", *model.layers);
  const Strings identity{checkpoint.identity, join(linked, "/"), MLRACE_VERSION,
                         checkpoint.signature.family.name()};
  return job.setup.cache.obtain({CacheKind::models, label, identity}, build);
}

void tokenize_texts(const CheckpointSource& source, const ModelJob& job, Checkpoint& checkpoint) {
  auto [tokens, pad_token] =
      source.ask<Tokenized>(job, "Tokenizing for", checkpoint.folder,
                            Tokenize{job.setup.plan.texts, job.setup.plan.chat});
  InputRecipe& recipe = checkpoint.signature.recipe;
  recipe.texts = std::move(tokens);
  recipe.pad_token = pad_token.value_or(0);
  std::erase(recipe.texts, Tokens{});
  if (recipe.texts.empty()) throw InputError("no text in --inputs has any tokens; give others");
}

}  // namespace

Checkpoint make_checkpoint(const CheckpointSource& source, const ModelJob& job) {
  const auto& [model, files, setup, pythons] = job;
  const Plan& plan = setup.plan;
  const Json config = source.config_for(model, files.main);
  constexpr int kSeederRevision = 2;  // Raised whenever a seed comes to give other weights.
  const std::string weights =
      is_seeded(model) ? fmt::format("{} {}", plan.seed, kSeederRevision) : "pretrained";
  const std::string trust = plan.trust_remote_code ? "trusted" : "";

  Checkpoint checkpoint{
      .name = model.name,
      .identity = digest({files.main, files.revision, dump_json(config), weights, trust}),
      .signature = source.signature(job)};
  checkpoint.reference_needs = source.needs(checkpoint.signature.model_type, setup.catalogue);
  require_room(checkpoint.signature, job);

  const bool is_ready = is_as_published(model) && source.loads_in_place(files);
  checkpoint.folder =
      is_ready ? files.main.parent_path() : derive_folder(source, job, config, checkpoint);
  checkpoint.has_tokenizer = std::ranges::any_of(files.needed, is_tokenizer_file);
  if (!plan.texts.empty()) tokenize_texts(source, job, checkpoint);
  return checkpoint;
}

}  // namespace mlrace
