#include "models/diffusers.hpp"

#include "models/checkpoint_source.hpp"
#include "models/config.hpp"
#include "models/diffusers_size.hpp"
#include "models/fetch.hpp"
#include "models/weight_files.hpp"
#include "provision/setup_context.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr std::string_view kPipelineFile = "model_index.json";
constexpr std::string_view kPipelineType = "diffusion";
constexpr std::string_view kPartWeights = "diffusion_pytorch_model";

// The denoiser comes first.
Strings known_parts() { return {"unet", "transformer", "vae"}; }

// The parts that have a config among `names`.
Strings parts_among(const Strings& names, const std::string& model) {
  Strings parts = known_parts();
  std::erase_if(parts, [&](const std::string& part) {
    return !contains(names, (Path(part) / kConfigFile).string());
  });
  if (parts.empty() || parts.front() == "vae") {
    throw InputError("{} has no unet or transformer with a {}; give a text-to-image pipeline",
                     model, kConfigFile);
  }
  return parts;
}

// The parts that a joint config has.
Strings parts_in(const Json& config) {
  Strings parts = known_parts();
  std::erase_if(parts, [&](const std::string& part) { return !config.contains(part); });
  return parts;
}

Strings part_weight_files(const Strings& names, const std::string& part) {
  const std::string stem = Path(part) / kPartWeights;
  for (const char* format : {".safetensors", ".bin", ".fp16.safetensors", ".bf16.safetensors"}) {
    if (Strings files = files_of_format(names, stem, format); !files.empty()) return files;
  }
  return {};
}

class DiffusersSource final : public CheckpointSource {
 public:
  DiffusersSource() : CheckpointSource({.name = "diffusers"}) {}

  [[nodiscard]] bool claims_files(const Strings& names) const override {
    return contains(names, kPipelineFile);
  }

  // A preset is a joint config already.
  [[nodiscard]] bool claims_type(const std::string& type) const override {
    return type == kPipelineType;
  }

  [[nodiscard]] Strings needed_files(const Model& model, const Strings& names,
                                     const SetupContext& /*setup*/) const override {
    Strings needed{std::string(kPipelineFile)};
    for (const std::string& part : parts_among(names, model.name)) {
      needed.push_back(Path(part) / kConfigFile);
      if (model.weights == Weights::random) continue;
      const Strings weights = part_weight_files(names, part);
      if (weights.empty()) {
        throw InputError("{} has no weights for its {}; add them, or pass --weights random",
                         model.name, part);
      }
      needed.insert(needed.end(), weights.begin(), weights.end());
    }
    return needed;
  }

  [[nodiscard]] Json read_config(const Path& main) const override {
    if (main.filename() != kPipelineFile) return CheckpointSource::read_config(main);
    const Path folder = main.parent_path();
    Json config{{"model_type", kPipelineType}};
    for (const std::string& part : parts_among(model_files_in(folder), folder)) {
      config[part] = read_json_object(folder / part / kConfigFile);
    }
    return config;
  }

  bool keep_layers(Json& config, int layers, const Model& model) const override {
    const bool is_unet = config.contains("unet");
    if (is_unet && model.weights == Weights::pretrained) {
      throw InputError(
          "a UNet's weights fit only its own depth; add --weights random, or drop --layers");
    }
    const Strings parts = parts_in(config);
    const bool found = !parts.empty() && cut_layers(config[parts.front()], layers, model.name);
    if (is_unet && config.contains("vae")) cut_layers(config["vae"], layers, model.name);
    return found;
  }

  [[nodiscard]] std::optional<ModelSize> size(const Json& config, const Case& spec) const override {
    return diffusion_size(config, spec);
  }

  [[nodiscard]] PythonNeeds needs(const std::string& type,
                                  const Catalogue& catalogue) const override {
    PythonNeeds all = CheckpointSource::needs(type, catalogue);
    all.modules.emplace_back("diffusers");
    return all;
  }

  // Each part gets its reshaped config, and safetensors weights under their plain name.
  void place_weights(const ModelJob& job, const Json& config, const Path& folder) const override {
    const Path original = job.files.main.parent_path();
    for (const std::string& part : parts_in(config)) {
      make_folder(folder / part);
      write_file(folder / part / kConfigFile, dump_json(config.at(part), 2));
      const Path plain = folder / part / fmt::format("{}.safetensors", kPartWeights);
      const Strings weights = part_weight_files(job.files.needed, part);
      if (weights.size() == 1 && weights.front().ends_with(".safetensors")) {
        std::filesystem::create_symlink(original / weights.front(), plain);
      } else if (!weights.empty() && weights.back().ends_with(".bin")) {
        ask(job, "Converting", original / part, Convert{plain, std::string(kPartWeights)});
      } else {
        for (const std::string& shard : weights)
          std::filesystem::create_symlink(original / shard, folder / shard);
      }
    }
  }
};

}  // namespace

const CheckpointSource& diffusers_source() {
  static const DiffusersSource source;
  return source;
}

}  // namespace mlrace
