#include "provision/checkpoint.hpp"

#include <algorithm>

#include "domain/failure.hpp"
#include "domain/json.hpp"
#include "provision/model_files.hpp"
#include "provision/pipeline.hpp"
#include "provision/signature.hpp"
#include "tasks/limits.hpp"

namespace mlrace {
namespace {

class CheckpointMaker {
 public:
  CheckpointMaker(const Model& model, const ModelFiles& files, const SetupContext& setup,
                  PythonPool& pythons)
      : model_(model),
        files_(files),
        setup_(setup),
        pythons_(pythons),
        config_(config_for(model, files)) {
    if (files.folder) names_ = files_in(*files.folder);
  }

  Checkpoint make() {
    const Plan& plan = setup_.plan;
    Checkpoint checkpoint{
        .name = model_.name,
        .identity = digest({files_.config, files_.revision, dump_json(config_),
                            is_seeded() ? std::to_string(plan.seed) : "pretrained",
                            plan.trust_remote_code ? "trusted" : ""}),
        .signature = read_signature(model_, files_, setup_, pythons_)};
    require_room(checkpoint.signature);
    checkpoint.folder = is_usable_as_it_is() ? files_.config.parent_path() : derive(checkpoint);
    if (!plan.texts.empty()) tokenize(checkpoint.folder, checkpoint.signature.recipe);
    return checkpoint;
  }

 private:
  [[nodiscard]] bool is_seeded() const { return model_.weights == Weights::random; }

  // Spares minutes of seeding, and gigabytes of disk, for a model that fits in no case.
  void require_room(const Signature& signature) const {
    const Plan& plan = setup_.plan;
    if (std::ranges::any_of(plan.contenders,
                            [](const Contender& one) { return one.script.has_value(); })) {
      return;
    }
    std::optional<Failure> failure;
    for (const Case& spec : plan.cases_of(model_.name)) {
      failure = why_too_large(signature, spec, setup_.room_for(spec));
      if (!failure) return;
    }
    if (failure) throw Failure(*failure);
  }

  // transformers cannot read a config with a byte order mark, so that one is rewritten too.
  [[nodiscard]] bool is_usable_as_it_is() const {
    return !is_seeded() && !model_.layers && !model_.image_size && model_.overrides.empty() &&
           parts_in(config_).empty() && is_safetensors(weight_files(names_)) &&
           read_text_file(files_.config).size() == std::filesystem::file_size(files_.config);
  }

  [[nodiscard]] PythonNeeds needs() const {
    return preparing_needs(config_.at("model_type"), setup_.catalogue);
  }

  Json ask(Json request, const Path& model_dir, std::string_view activity) {
    const Path python = pythons_.for_job(needs());
    setup_.progress.stage(fmt::format("{} {}", activity, model_.name));
    request["model_dir"] = model_dir;
    request["trust_remote_code"] = setup_.plan.trust_remote_code;
    return pythons_.ask(python, request);
  }

  Path derive(const Checkpoint& checkpoint) {
    const Strings weights = weight_files(names_);
    const bool links_weights = !is_seeded() && !model_.image_size && is_safetensors(weights);
    Strings linked = links_weights ? weights : Strings{};
    for (const std::string& name : names_) {
      if (is_tokenizer_file(name) || name.ends_with(".py")) linked.push_back(name);
    }
    const Path original = files_.config.parent_path();
    const auto build = [&](const Path& folder) {
      write_file(folder / kConfigFile, dump_json(config_, 2));
      for (const std::string& name : linked) {
        std::filesystem::create_symlink(original / name, folder / name);
      }
      const Path output = folder / kWeightsFile;
      if (is_seeded()) {
        ask({{"op", "seed"}, {"seed", setup_.plan.seed}, {"output", output}}, folder, "Seeding");
      } else if (!parts_in(config_).empty()) {
        link_parts(folder);
      } else if (!links_weights) {
        Json request{{"op", "convert"}, {"output", output}};
        if (model_.image_size) request["resize_for"] = folder;
        ask(request, original, "Converting");
      }
    };
    const std::string label = model_.name + (is_seeded() ? ", seeded" : "") +
                              (model_.layers ? fmt::format(", {} layers", *model_.layers) : "");
    return setup_.cache.obtain({CacheKind::models,
                                label,
                                {checkpoint.identity, join(linked, "/"), MLRACE_VERSION,
                                 checkpoint.signature.family.name()}},
                               build);
  }

  // Each part gets its reshaped config, and safetensors weights under their plain name.
  void link_parts(const Path& folder) {
    const Path original = files_.config.parent_path();
    const Strings names = pipeline_files_in(original);
    for (const std::string& part : parts_in(config_)) {
      make_folder(folder / part);
      write_file(folder / part / kConfigFile, dump_json(config_.at(part), 2));
      const Path plain = folder / part / fmt::format("{}.safetensors", kPartWeights);
      const Strings weights = part_weight_files(names, part);
      if (weights.back().ends_with(".bin")) {
        ask({{"op", "convert"}, {"stem", kPartWeights}, {"output", plain}}, original / part,
            "Converting");
        continue;
      }
      for (const std::string& name : weights) {
        std::filesystem::create_symlink(original / name,
                                        weights.size() == 1 ? plain : folder / name);
      }
    }
  }

  void tokenize(const Path& folder, InputRecipe& recipe) {
    const Json reply =
        ask({{"op", "tokenize"}, {"texts", setup_.plan.texts}}, folder, "Tokenizing for");
    recipe.texts = reply.at("tokens").get<std::vector<Tokens>>();
    recipe.pad_token = reply.at("pad_token").get<std::optional<std::int64_t>>().value_or(0);
    std::erase(recipe.texts, Tokens{});
    if (recipe.texts.empty()) throw InputError("no text in --inputs has any tokens; give others");
  }

  const Model& model_;
  const ModelFiles& files_;
  const SetupContext& setup_;
  PythonPool& pythons_;
  Json config_;
  Strings names_;
};

}  // namespace

Checkpoint make_checkpoint(const Model& model, const ModelFiles& files, const SetupContext& setup,
                           PythonPool& pythons) {
  return CheckpointMaker(model, files, setup, pythons).make();
}

}  // namespace mlrace
