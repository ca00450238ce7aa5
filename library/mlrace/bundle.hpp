#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace mlrace {

/// Says what is wrong with a bundle, or with the inputs that it was given.
class BundleError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A model as `mlrace tune` left it, run with the winning runtime and settings.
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

  /// Values with their shape, for one example and so without a batch axis.
  struct Array {
    Shape shape;
    std::vector<float> values;
  };

  /// What a whole model reads.
  enum class Medium { text, pair, image, audio, arrays };

  /// One thing for a whole model to answer. Only one of its members is filled in.
  struct Example {
    Example() = default;
    // A list of strings is meant to be a list of examples.
    // NOLINTBEGIN(*-explicit-constructor, *-explicit-conversions)
    Example(const char* text) : texts{text} {}
    Example(std::string text) : texts{std::move(text)} {}
    // NOLINTEND(*-explicit-constructor, *-explicit-conversions)
    explicit Example(std::string first, std::string second)
        : texts{std::move(first), std::move(second)} {}

    /// A text in UTF-8, or a pair of them. For an image or a sound, the path of its file.
    std::vector<std::string> texts;
    std::vector<std::byte> file;  ///< The content of an image's or a sound's file.
    /// An image as height x width x 3 values up to 255, a sound at the model's own rate, or the one
    /// input of a model that reads arrays.
    std::optional<Array> array;
    std::map<std::string, Array> inputs;  ///< The model's very inputs, by their names.
    std::optional<std::string> prompt;  ///< To go before the first text, in place of the usual one.
  };

  /// Something that the model has found: a class, a run of words, or an object in an image.
  struct Finding {
    std::string label;
    double score = 0;  ///< Its probability.
    std::string text;
    /// Where `text` starts and ends in the example, in characters.
    std::size_t start = 0;
    std::size_t end = 0;
    std::array<double, 4> box{};  ///< Left, top, right and bottom, in pixels.
  };

  /// A whole model's answer to one example. Which members it has depends on the model's head.
  struct Answer {
    std::optional<std::string> label;
    /// The probability of `label` or of `text`, or a scoring model's own number.
    std::optional<double> score;
    std::optional<std::string> text;
    std::optional<std::vector<float>> embedding;
    std::optional<std::vector<Finding>> labels;  ///< Of a model that may give several.
    std::optional<std::vector<Finding>> entities;
    std::optional<std::vector<Finding>> objects;
    Array outputs;  ///< What the others were read from, such as the logits.
    bool is_truncated = false;
    bool is_unanswered = false;  ///< Whether the model finds no answer likelier than `text`.
    std::map<std::string, Array> named_outputs;  ///< Of the user's own model that gives several.
    std::size_t tokens = 0;  ///< That the model read of a text, with its special ones.
  };

  /// What a language model has added to a prompt.
  struct Continuation {
    std::string text;
    std::vector<std::int64_t> prompt_tokens;  ///< With those of the chat template, if it has one.
    std::vector<std::int64_t> tokens;         ///< The new ones, without that which ended the text.
    bool is_finished = false;                 ///< Whether the model ended it, and not a limit.
  };

  /// Takes each piece of a text, in whole characters of UTF-8. It returns false to stop there.
  using TextSink = std::function<bool(std::string_view)>;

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

  /// What `predict` reads. Throws BundleError if the bundle holds only a backbone.
  [[nodiscard]] Medium medium() const;
  /// How many examples the bundle was tuned to answer in a call.
  [[nodiscard]] std::size_t batch() const;
  /// Says so if this CPU lacks instructions that the bundle was timed with, and is empty otherwise.
  [[nodiscard]] std::string caveat() const;

  /// An answer for each example, of which there may be any number. Several threads may call it at
  /// once, and take turns at the model. Throws BundleError.
  [[nodiscard]] std::vector<Answer> predict(const std::vector<Example>& examples) const;

  /// The inputs that `predict` gives the model for an example, with a set for each window of a long
  /// one. Throws BundleError.
  [[nodiscard]] std::vector<std::map<std::string, Array>> preprocess(const Example& example) const;
  /// The texts that an embedder has saved to go before its inputs, by their names.
  [[nodiscard]] std::map<std::string, std::string> prompts() const;
  /// How an embedder's embeddings are compared: "cosine", "dot", "euclidean" or "manhattan".
  [[nodiscard]] std::string similarity() const;

  /// Whether it holds a language model. `predict` then answers with the `text` that this gives.
  [[nodiscard]] bool generates() const;

  /// Continues a prompt greedily, by at most `new_tokens`, or by as many as it was tuned for.
  /// `on_text` must not call the bundle. Threads take turns. Throws BundleError.
  // NOLINTNEXTLINE(modernize-use-nodiscard): `on_text` may have taken all that is wanted.
  Continuation generate(std::string_view prompt, const TextSink& on_text = {},
                        std::optional<std::size_t> new_tokens = std::nullopt) const;

  /// The graph's output: a backbone's last hidden state, or a whole model's logits. Any batch size
  /// and sequence length will do, but the first call of a shape may compile. It serves one call at
  /// a time. Throws BundleError.
  Output run(const std::map<std::string, Input>& inputs);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mlrace
