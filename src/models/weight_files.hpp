#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/files.hpp"
#include "support/text.hpp"

namespace mlrace {

// The layout of a Hugging Face model folder.

constexpr std::string_view kConfigFile = "config.json";
constexpr std::string_view kChatTemplateFile = "chat_template.jinja";
constexpr std::string_view kWeightsFile = "model.safetensors";

/// Of `names`, the single file STEM.EXTENSION, or else its index and shards.
Strings files_of_format(const Strings& names, const std::string& stem,
                        const std::string& extension);
/// Those of `names` that hold the weights: safetensors if there are any, else PyTorch's own format.
Strings weight_files(const Strings& names);
/// Whether the result of `weight_files` is in that format.
bool is_safetensors(const Strings& weight_files);
/// By its name alone.
bool is_tokenizer_file(std::string_view name);
/// Whether a model needs it, beside its tokenizer, to go from raw input to its answer.
bool is_processor_file(std::string_view name);

/// Makes a link in `folder` to each of the files in `original`, which may lie in subfolders.
void link_files(const Path& original, const Strings& names, const Path& folder);
/// Whether the safetensors among `files` were saved from a compiled or a DDP-wrapped model, which
/// adds to every weight's name.
bool has_wrapped_names(const Path& folder, const Strings& files);

/// Throws InputError unless all the safetensors weights in `folder` are there and whole.
void check_weights(const Path& folder, const Strings& weight_files);

}  // namespace mlrace
