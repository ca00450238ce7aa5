#include "models/weight_files.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "formats/tensor_file.hpp"
#include "support/error.hpp"
#include "support/json.hpp"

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
  return !mentions("/") && !name.starts_with('.') && !name.ends_with(".py") &&
         (mentions("token") || mentions("vocab") || mentions("merges") ||
          name.ends_with(".model") || name == kChatTemplateFile);
}

bool is_processor_file(std::string_view name) {
  const Strings names{"preprocessor_config.json",
                      "processor_config.json",
                      "generation_config.json",
                      "normalizer.json",
                      "modules.json",
                      "sentence_bert_config.json",
                      "config_sentence_transformers.json"};
  // As sentence-transformers saves its modules.
  static const RE2 of_module(R"(\d+_\w+/(\w*config\.json|model\.safetensors))");
  return contains(names, name) || RE2::FullMatch(std::string(name), of_module);
}

void link_files(const Path& original, const Strings& names, const Path& folder) {
  for (const std::string& name : names) {
    make_folder((folder / name).parent_path());
    std::filesystem::create_symlink(original / name, folder / name);
  }
}

bool has_wrapped_names(const Path& folder, const Strings& files) {
  for (const std::string& file : files) {
    if (!file.ends_with(".safetensors")) continue;
    const TensorFile weights(folder / file);
    for (const auto& [name, tensor] : weights.tensors()) {
      if (name.starts_with("module.") || name.find("_orig_mod.") != std::string::npos) return true;
    }
  }
  return false;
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
