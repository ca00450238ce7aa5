#include "provision/model_files.hpp"

#include <algorithm>

#include "domain/json.hpp"
#include "formats/tensor_file.hpp"
#include "provision/pipeline.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

constexpr std::string_view kIndexSuffix = ".index.json";

void check_shards_are_there(const Path& folder, const std::string& index_name) {
  const auto index = nlohmann::json::parse(read_text_file(folder / index_name), nullptr, false);
  if (!index.contains("weight_map")) throw Error("{} is damaged", (folder / index_name).string());
  for (const auto& shard : index.at("weight_map")) {
    if (!shard.is_string()) throw Error("{} is damaged", (folder / index_name).string());
    if (std::error_code ignored; !exists(folder / shard.get<std::string>(), ignored)) {
      throw Error("{} lacks the shard {}", folder.string(), shard.dump());
    }
  }
}

}  // namespace

Strings files_of_format(const Strings& names, const std::string& stem,
                        const std::string& extension) {
  if (contains(names, stem + extension)) return {stem + extension};
  const std::string index = stem + extension + std::string(kIndexSuffix);
  if (!contains(names, index)) return {};
  Strings files{index};
  for (const std::string& name : names) {
    const bool is_variant = name.starts_with(stem + ".fp16") || name.starts_with(stem + ".bf16");
    if (name.starts_with(stem) && name.ends_with(extension) && !is_variant) files.push_back(name);
  }
  return files;
}

Strings weight_files(const Strings& names) {
  const Strings safetensors = files_of_format(names, "model", ".safetensors");
  return safetensors.empty() ? files_of_format(names, "pytorch_model", ".bin") : safetensors;
}

bool is_safetensors(const Strings& weight_files) {
  return !weight_files.empty() && weight_files.front().starts_with(kWeightsFile);
}

bool is_tokenizer_file(std::string_view name) {
  const auto mentions = [name](std::string_view word) {
    return name.find(word) != std::string_view::npos;
  };
  return !mentions("/") && !name.ends_with(".py") &&
         (mentions("token") || mentions("vocab") || mentions("merges") || name.ends_with(".model"));
}

Strings files_in(const Path& folder) {
  Strings names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.is_regular_file(ignored)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

Json read_json_object(const Path& file) {
  const std::string text = read_text_file(file, 4 * kMiB);
  if (const auto excess = json_excess(text))
    throw InputError("cannot read {}: {}", file.string(), *excess);
  Json object = parse_json(text);
  if (!object.is_object()) {
    throw InputError("{} is not a valid JSON object; mend it, or fetch it again", file.string());
  }
  return object;
}

Json read_config(const Path& file) {
  if (file.filename() == kPipelineFile) return read_pipeline_config(file.parent_path());
  Json config = read_json_object(file);
  if (!config.contains("model_type") || !config["model_type"].is_string()) {
    throw InputError("{} names no model_type; give the config of a transformers model",
                     file.string());
  }
  return config;
}

void check_weights(const Path& folder, const Strings& weight_files) {
  try {
    for (const std::string& name : weight_files) {
      if (name.ends_with(kIndexSuffix)) {
        check_shards_are_there((folder / name).parent_path(), Path(name).filename());
      } else if (name.ends_with(".safetensors")) {
        static_cast<void>(TensorFile(folder / name));
      }
    }
  } catch (const Error& error) {
    throw InputError("{}; fetch the model again, or pass --weights random", error.what());
  }
}

}  // namespace mlrace
