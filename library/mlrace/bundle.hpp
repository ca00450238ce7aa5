#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace mlrace {

/// Says what is wrong with a bundle, or with the inputs that it was given.
class BundleError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A model as `mlrace tune` left it, run with the winning runtime and settings. It serves one call
/// at a time.
class Bundle {
 public:
  using Shape = std::vector<std::int64_t>;

  /// Describes an input that the model takes.
  struct Port {
    std::string name;
    bool takes_integers = false;
    Shape shape;  ///< The one that the bundle was tuned for.
  };

  /// The values for one Port, which the caller owns.
  struct Input {
    Shape shape;
    std::variant<std::span<const std::int64_t>, std::span<const float>> values;
  };

  /// What the model computed.
  struct Output {
    Shape shape;
    std::span<const float> values;  ///< They last until the next call.
  };

  /// Checks every file, and loads the runtime and the model. Throws BundleError.
  explicit Bundle(const std::filesystem::path& folder);
  Bundle(Bundle&& other) noexcept;
  Bundle& operator=(Bundle&& other) noexcept;
  ~Bundle();

  /// What `run` must be given.
  [[nodiscard]] const std::vector<Port>& inputs() const;
  /// The folder of the model's tokenizer files; empty if it has none.
  [[nodiscard]] std::filesystem::path tokenizer() const;
  /// The median time of a call that `tune` measured.
  [[nodiscard]] double measured_ms() const;

  /// The last hidden state. Any batch size and sequence length will do, but the first call of a
  /// shape may compile. Throws BundleError.
  Output run(const std::map<std::string, Input>& inputs);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mlrace
