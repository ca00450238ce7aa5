#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "domain/input_recipe.hpp"
#include "domain/named_outputs.hpp"
#include "formats/tensor_file.hpp"

namespace mlrace {

/// One of the user's examples, after the model's own pre-processing.
struct Example {
  struct Input {
    std::string name;
    TensorInfo tensor;  ///< Without a batch axis, and without padding.
    static void fields(auto& self, auto&& field) {
      MLRACE_SOME_FIELDS(name)
      TensorInfo::fields(self.tensor, field);
    }
  };

  /// What it was made of, if that was kept. At most one member is filled in.
  struct Raw {
    Strings texts;  ///< Or the path of an image or a sound.
    std::optional<TensorInfo> file;
    std::optional<TensorInfo> array;
    MLRACE_FIELDS(texts, file, array)
  };

  std::string place;       ///< As the user would look it up: "row 17", or a file's name.
  std::size_t number = 0;  ///< Among all of the data, from 1.
  std::string preview;     ///< The start of its text.
  std::optional<Strings> label;
  std::vector<double> label_boxes;  ///< Two corners for each label, as shares of the image.
  bool is_truncated = false;
  /// For an answer that is made of the example's own words. Each has the space before it.
  Strings words;
  std::vector<std::int64_t> word_of_token;  ///< Through all windows. See heads::Words.
  std::vector<Input> inputs;                ///< The main one first.
  std::vector<std::vector<Input>> later;    ///< The further windows of a long example.
  Raw raw;
  std::optional<std::string> prompt;  ///< What goes before its first text.

  /// Its tokens, or the like: the last extent of the main input.
  [[nodiscard]] std::int64_t length() const { return inputs.front().tensor.shape.back(); }
  MLRACE_FIELDS(place, number, preview, label, label_boxes, is_truncated, words, word_of_token,
                inputs, later, raw, prompt)
};

/// Which of the examples are relevant to each query.
struct Retrieval {
  struct Relevant {
    std::optional<std::size_t> example;  ///< Empty if the corpus lacks it.
    int grade = 1;
    MLRACE_FIELDS(example, grade)
  };

  /// The examples that a query ranks. For an embedder, query N is itself example N.
  struct Query {
    std::size_t first = 0;
    std::size_t count = 0;
    std::vector<Relevant> relevant;
    MLRACE_FIELDS(first, count, relevant)
  };

  std::vector<Query> queries;
  std::string similarity;
  MLRACE_FIELDS(queries, similarity)
};

/// What holds for all the examples.
struct Encoding {
  std::string name;                                ///< Of the data, for messages.
  Strings labels;                                  ///< The classes' names.
  std::map<std::string, std::int64_t> pad_values;  ///< Of the inputs that are not padded with 0.
  bool pads_left = false;
  Tokens special_tokens;  ///< Those in an answer that stand for no text.
  std::optional<Retrieval> retrieval;
  NamedOutputs outputs;

  MLRACE_FIELDS(labels, pad_values, pads_left, special_tokens, retrieval)
};

/// The examples that the `encode` request has written to a folder. They stay on disk, and only a
/// few numbers for each are held in memory. Every member throws Error if the files cannot be read.
class Dataset {
 public:
  /// Reads each example once, and shows it to `check`.
  Dataset(Path folder, Encoding encoding, const std::function<void(const Example&)>& check);

  [[nodiscard]] const Encoding& encoding() const { return encoding_; }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  /// How many of the first `count` were cut short.
  [[nodiscard]] std::size_t truncated_among(std::size_t count) const;
  /// How many values the example's main input holds.
  [[nodiscard]] std::size_t size_of(std::size_t index) const { return entries_[index].elements; }

  /// Its number among all of the data, of which these examples may be a sample.
  [[nodiscard]] std::size_t number_of(std::size_t index) const { return entries_[index].number; }

  /// Puts the examples in another order. `order` has each index once.
  void rearrange(std::span<const std::size_t> order);

  [[nodiscard]] std::vector<Example> read(std::size_t first, std::size_t count) const;
  [[nodiscard]] std::vector<char> bytes_of(const TensorInfo& tensor) const;

 private:
  struct Entry {
    Bytes offset = 0;  // Of its line.
    std::size_t elements = 0;
    bool is_truncated = false;
    std::size_t number = 0;
  };

  Path folder_;
  Encoding encoding_;
  std::vector<Entry> entries_;
};

}  // namespace mlrace
