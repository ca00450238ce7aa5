#include "provision/checkpoint.hpp"

#include "core/json.hpp"
#include "provision/model_files.hpp"

namespace mlrace {
namespace {

class CheckpointMaker {
 public:
  CheckpointMaker(const Model& model, const Source& source, const Workshop& workshop,
                  Pythons& pythons)
      : model_(model),
        source_(source),
        workshop_(workshop),
        pythons_(pythons),
        config_(config_for(model, source)) {
    if (source.folder) names_ = files_in(*source.folder);
  }

  Checkpoint make() {
    const Plan& plan = workshop_.plan;
    Checkpoint checkpoint{
        .name = model_.name,
        .identity = digest({source_.config, source_.revision, dump_json(config_),
                            is_seeded() ? std::to_string(plan.seed) : "pretrained",
                            plan.trust_remote_code ? "trusted" : ""}),
        .signature = read_signature(model_, source_, workshop_, pythons_)};
    checkpoint.folder = is_usable_as_it_is() ? source_.config.parent_path() : derive(checkpoint);
    if (!plan.texts.empty()) tokenize(checkpoint.signature.recipe);
    return checkpoint;
  }

 private:
  [[nodiscard]] bool is_seeded() const { return model_.weights == Weights::random; }

  // transformers cannot read a config with a byte order mark, so that one is rewritten too.
  [[nodiscard]] bool is_usable_as_it_is() const {
    return !is_seeded() && !model_.layers && !model_.image_size &&
           is_safetensors(weight_files(names_)) &&
           read_text_file(source_.config).size() == std::filesystem::file_size(source_.config);
  }

  [[nodiscard]] Needs needs() const { return workshop_.catalogue.needs_of("torch"); }

  Json ask(Json request, const Path& model_dir, std::string_view activity) {
    const Path python = pythons_.for_job(needs());
    workshop_.progress.stage(fmt::format("{} {}", activity, model_.name));
    request["model_dir"] = model_dir;
    request["trust_remote_code"] = workshop_.plan.trust_remote_code;
    return pythons_.ask(python, request);
  }

  Path derive(const Checkpoint& checkpoint) {
    const Strings weights = weight_files(names_);
    const bool links_weights = !is_seeded() && !model_.image_size && is_safetensors(weights);
    Strings linked = links_weights ? weights : Strings{};
    for (const std::string& name : names_) {
      if (is_tokenizer_file(name) || name.ends_with(".py")) linked.push_back(name);
    }
    const Path original = source_.config.parent_path();
    const auto build = [&](const Path& folder) {
      write_file(folder / kConfigFile, dump_json(config_, 2));
      for (const std::string& name : linked) {
        std::filesystem::create_symlink(original / name, folder / name);
      }
      const Path output = folder / kWeightsFile;
      if (is_seeded()) {
        ask({{"op", "seed"}, {"seed", workshop_.plan.seed}, {"output", output}}, folder, "Seeding");
      } else if (!links_weights) {
        Json request{{"op", "convert"}, {"output", output}};
        if (model_.image_size) request["resize_for"] = folder;
        ask(request, original, "Converting");
      }
    };
    const std::string label = model_.name + (is_seeded() ? ", seeded" : "") +
                              (model_.layers ? fmt::format(", {} layers", *model_.layers) : "");
    return workshop_.cache.obtain(
        {CacheKind::models,
         label,
         {checkpoint.identity, join(linked, "/"), MLRACE_VERSION, checkpoint.signature.family}},
        build);
  }

  void tokenize(InputRecipe& recipe) {
    const Json reply = ask({{"op", "tokenize"}, {"texts", workshop_.plan.texts}},
                           source_.config.parent_path(), "Tokenizing for");
    recipe.texts = reply.at("tokens").get<std::vector<Tokens>>();
    recipe.pad_token = reply.at("pad_token").get<std::optional<std::int64_t>>().value_or(0);
    std::erase(recipe.texts, Tokens{});
    if (recipe.texts.empty()) throw InputError("no text in --inputs has any tokens; give others");
  }

  const Model& model_;
  const Source& source_;
  const Workshop& workshop_;
  Pythons& pythons_;
  Json config_;
  Strings names_;
};

}  // namespace

Checkpoint make_checkpoint(const Model& model, const Source& source, const Workshop& workshop,
                           Pythons& pythons) {
  return CheckpointMaker(model, source, workshop, pythons).make();
}

}  // namespace mlrace
