#pragma once

#include <optional>
#include <span>

#include "domain/pipeline.hpp"
#include "encoded.hpp"
#include "formats/manifest.hpp"
#include "graphs.hpp"

namespace mlrace::bundle {

/// Turns examples into a model's inputs. Several threads may call one at once.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Throws Error, which says what is wrong with the example.
  [[nodiscard]] virtual Encoded encode(const Bundle::Example& example) const = 0;

  /// The same for many, if that is quicker than one by one and none is at fault.
  [[nodiscard]] virtual std::optional<std::vector<Encoded>> encode_together(
      std::span<const Bundle::Example> /*examples*/) const {
    return std::nullopt;
  }
};

/// For texts and pairs.
std::unique_ptr<Encoder> text_encoder(const Pipeline& pipeline, const Graphs& graphs);
std::unique_ptr<Encoder> image_encoder(const Pipeline& pipeline, const Graphs& graphs);
std::unique_ptr<Encoder> sound_encoder(const Pipeline& pipeline, const Graphs& graphs);
/// For examples that are the model's very inputs.
std::unique_ptr<Encoder> array_encoder(const Ports& ports);

/// Throws Error unless the array has values, and as many as its shape holds.
void require_filled(const Bundle::Array& array);

}  // namespace mlrace::bundle
