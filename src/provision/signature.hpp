#pragma once

#include <optional>
#include <string>

#include "provision/fetch.hpp"
#include "provision/inputs.hpp"

namespace mlrace {

/// What a model is and takes, as far as its config tells.
struct Signature {
  std::string model_type;
  /// "decoder", "seq2seq" or "speech" for a language model, and "encoder" for any other.
  std::string family;
  std::optional<int> max_tokens;
  bool takes_lora = true;
  std::string config;  ///< As JSON, with the library's defaults filled in.
  InputRecipe recipe;

  [[nodiscard]] bool generates() const { return family != "encoder"; }
};

/// The source's config, changed as --layers and --image-size ask. Throws InputError.
nlohmann::ordered_json config_for(const Model& model, const Source& source);

/// Needs no weights. Throws InputError, and Failure if no stack could run the model.
Signature read_signature(const Model& model, const Source& source, const Workshop& workshop,
                         Pythons& pythons);

}  // namespace mlrace
