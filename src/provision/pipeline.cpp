#include "provision/pipeline.hpp"

#include "domain/json.hpp"
#include "provision/model_files.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

Strings known_parts() { return {"unet", "transformer", "vae"}; }

}  // namespace

Strings pipeline_files_in(const Path& folder) {
  Strings names = files_in(folder);
  for (const std::string& part : known_parts()) {
    for (const std::string& name : files_in(folder / part)) names.push_back(Path(part) / name);
  }
  return names;
}

Strings pipeline_parts(const Strings& names, const std::string& model) {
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

Strings part_weight_files(const Strings& names, const std::string& part) {
  const std::string stem = Path(part) / kPartWeights;
  for (const char* format : {".safetensors", ".bin", ".fp16.safetensors", ".bf16.safetensors"}) {
    if (Strings files = files_of_format(names, stem, format); !files.empty()) return files;
  }
  return {};
}

Json read_pipeline_config(const Path& folder) {
  Json config{{"model_type", kPipelineType}};
  for (const std::string& part : pipeline_parts(pipeline_files_in(folder), folder)) {
    config[part] = read_json_object(folder / part / kConfigFile);
  }
  return config;
}

Strings parts_in(const Json& config) {
  Strings parts = known_parts();
  std::erase_if(parts, [&](const std::string& part) {
    return config.value("model_type", "") != kPipelineType || !config.contains(part);
  });
  return parts;
}

}  // namespace mlrace
