#pragma once

#include <optional>
#include <string>

#include "provision/fetch.hpp"
#include "provision/inputs.hpp"

namespace mlrace {

/// What is known of a MODEL that is a finished graph.
struct GraphFile {
  std::string format;
  std::string task;
  std::string precision;
  std::optional<int> fixed_batch;
  bool needs_compiling = false;
};

/// What a model is and takes, as far as its config tells.
struct Signature {
  std::string model_type;
  /// "decoder", "seq2seq" or "speech" for a language model; else "segmenter", "diffusion" or
  /// "encoder".
  std::string family;
  std::optional<int> max_tokens;
  bool takes_lora = true;
  std::string config;  ///< As JSON, with the library's defaults filled in.
  InputRecipe recipe;
  double parameters = 0;          ///< Of what a forward step runs; 0 if not known.
  double trained_parameters = 0;  ///< Of what the task "train" runs.
  std::optional<GraphFile> graph;

  [[nodiscard]] bool generates() const {
    return family == "decoder" || family == "seq2seq" || family == "speech";
  }
};

/// What it takes to read, seed and check a model of this type.
PythonNeeds preparing_needs(const std::string& model_type, const Catalogue& catalogue);

/// The source's config, reshaped as the model asks. Throws InputError.
nlohmann::ordered_json config_for(const Model& model, const ModelFiles& files);

/// Needs no weights. Throws InputError, and Failure if no stack could run the model.
Signature read_signature(const Model& model, const ModelFiles& files, const SetupContext& setup,
                         PythonPool& pythons);

}  // namespace mlrace
