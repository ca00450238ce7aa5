#include "models/sam.hpp"

#include "models/checkpoint_source.hpp"
#include "models/config.hpp"
#include "models/transformers.hpp"

namespace mlrace {
namespace {

class SamSource final : public TransformersSource {
 public:
  SamSource() : TransformersSource({.name = "sam"}) {}

  [[nodiscard]] bool claims_files(const Strings& /*names*/) const override { return false; }
  [[nodiscard]] bool claims_type(const std::string& type) const override { return type == "sam"; }

  bool keep_layers(Json& config, int layers, const Model& model) const override {
    return cut_layers(config["vision_config"], layers, model.name);
  }

  void set_image_size(Json& config, int size) const override {
    for (const char* part : {"vision_config", "prompt_encoder_config"}) {
      config[part]["image_size"] = size;
      config[part].erase("image_embedding_size");
    }
  }

  // The image encoder is nearly all of it.
  [[nodiscard]] std::optional<ModelSize> size(const Json& config, const Case& spec) const override {
    return TransformersSource::size(config.value("vision_config", config), spec);
  }
};

}  // namespace

const CheckpointSource& sam_source() {
  static const SamSource source;
  return source;
}

}  // namespace mlrace
