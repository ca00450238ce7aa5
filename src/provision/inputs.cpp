#include "provision/inputs.hpp"

#include <algorithm>
#include <deque>
#include <numbers>
#include <span>

#include "formats/tensor_file.hpp"
#include "support/random.hpp"

namespace mlrace {
namespace {

enum class Content { tokens, mask, zeros, noise };

// "seq", or a key of the model's config with its value where the config has none.
struct Axis {
  std::string key;
  std::int64_t otherwise = 1;
  std::int64_t factor = 1;
};

struct InputKind {
  std::string name;
  Content content;
  std::vector<Axis> axes;  // After the batch.
  Strings beside;          // The main inputs that it goes with; empty if it is one itself.
};

// The one description of each kind of input. Adapters pass them on by name.
const std::vector<InputKind>& input_kinds() {
  static const std::vector<InputKind> kinds{
      {"input_ids", Content::tokens, {{"seq"}}},
      {"pixel_values",
       Content::noise,
       {{"num_channels", 3}, {"image_size", 224}, {"image_size", 224}}},
      {"input_features", Content::noise, {{"num_mel_bins", 80}, {"max_source_positions", 1500, 2}}},
      {"attention_mask", Content::mask, {{"seq"}}, {"input_ids"}},
      {"token_type_ids", Content::zeros, {{"seq"}}, {"input_ids"}},
      {"decoder_input_ids", Content::tokens, {{"seq"}}, {"input_ids", "input_features"}},
  };
  return kinds;
}

std::vector<InputKind> kinds_for(const InputRecipe& recipe, const Case& spec) {
  std::vector<InputKind> kinds = input_kinds();
  std::erase_if(kinds, [&](const InputKind& kind) {
    // In generation, the decoder's tokens are the output.
    return !contains(recipe.names, kind.name) ||
           (spec.new_tokens && kind.name == "decoder_input_ids");
  });
  return kinds;
}

std::int64_t extent_of(const Axis& axis, const InputRecipe& recipe, const Case& spec) {
  if (axis.key == "seq") return spec.seq.value_or(kDefaultSeq);
  const auto found = recipe.extents.find(axis.key);
  return axis.factor * (found == recipe.extents.end() ? axis.otherwise : found->second);
}

Shape shape_of(const InputKind& kind, const InputRecipe& recipe, const Case& spec) {
  Shape shape{spec.batch};
  for (const Axis& axis : kind.axes) shape.push_back(extent_of(axis, recipe, spec));
  return shape;
}

template <typename Count>
Count elements_of(const Shape& shape) {
  Count count = 1;
  for (const std::int64_t extent : shape) count *= static_cast<Count>(extent);
  return count;
}

std::span<const DescribedInput> described_for(const InputRecipe& recipe, const Case& spec) {
  const auto found = recipe.described.find(spec.task);
  if (found == recipe.described.end()) return {};
  return found->second;
}

Shape shape_of(const DescribedInput& input, const Case& spec) {
  Shape shape = input.shape;
  std::ranges::replace(shape, kSeqAxis, std::int64_t{spec.seq.value_or(kDefaultSeq)});
  shape.insert(shape.begin(), spec.batch);
  return shape;
}

template <typename Value>
std::vector<Value> repeated(const std::vector<double>& pattern, const Shape& shape) {
  std::vector<Value> values(elements_of<std::size_t>(shape));
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = static_cast<Value>(pattern[index % pattern.size()]);
  }
  return values;
}

struct Batch {
  Tokens ids;
  Tokens mask;
};

Batch seeded_batch(const InputRecipe& recipe, std::size_t count, Random& random) {
  const bool has_ordinary_tokens = std::ssize(recipe.special_tokens) < recipe.vocab_size;
  Batch batch{.mask = Tokens(count, 1)};
  while (batch.ids.size() < count) {
    const auto token =
        static_cast<std::int64_t>(random.below(static_cast<std::size_t>(recipe.vocab_size)));
    if (!has_ordinary_tokens || std::ranges::count(recipe.special_tokens, token) == 0) {
      batch.ids.push_back(token);
    }
  }
  return batch;
}

Batch text_batch(const InputRecipe& recipe, std::size_t rows, std::size_t length, bool repeat) {
  Batch batch{Tokens(rows * length, recipe.pad_token), Tokens(rows * length, 0)};
  for (std::size_t row = 0; row < rows; ++row) {
    const Tokens& text = recipe.texts[row % recipe.texts.size()];
    for (std::size_t column = 0; column < (repeat ? length : std::min(length, text.size()));
         ++column) {
      batch.ids[row * length + column] = text[column % text.size()];
      batch.mask[row * length + column] = 1;
    }
  }
  return batch;
}

class InputWriter {
 public:
  InputWriter(const InputRecipe& recipe, const Case& spec)
      : recipe_(recipe),
        spec_(spec),
        rows_(static_cast<std::size_t>(spec.batch)),
        length_(static_cast<std::size_t>(spec.seq.value_or(0))),
        random_(recipe.seed),
        batch_(recipe.texts.empty()
                   ? seeded_batch(recipe, rows_ * length_, random_)
                   : text_batch(recipe, rows_, length_, spec.new_tokens.has_value())) {}

  void write(const Path& file) {
    for (const InputKind& kind : kinds_for(recipe_, spec_)) add_input(kind);
    for (const DescribedInput& input : described_for(recipe_, spec_)) add_input(input);
    if (spec_.trains() && recipe_.classifier_width) {
      add_classifier(*recipe_.classifier_width);
    } else if (spec_.trains() && recipe_.described.empty()) {
      add_next_token_labels();
    }
    write_tensors(file, tensors_);
  }

 private:
  // As of a normalised image or spectrogram.
  static constexpr float kUnitVariance = std::numbers::sqrt3_v<float>;

  void add_input(const DescribedInput& input) {
    const Shape shape = shape_of(input, spec_);
    if (input.pattern.empty() && input.is_whole) {
      add(input.name, shape, seeded_batch(recipe_, elements_of<std::size_t>(shape), random_).ids);
    } else if (input.pattern.empty()) {
      add_noise(input.name, shape, kUnitVariance);
    } else if (input.is_whole) {
      add(input.name, shape, repeated<std::int64_t>(input.pattern, shape));
    } else {
      add(input.name, shape, repeated<float>(input.pattern, shape));
    }
  }

  void add_input(const InputKind& kind) {
    const Shape shape = shape_of(kind, recipe_, spec_);
    switch (kind.content) {
      case Content::tokens:
        add(kind.name, shape, batch_.ids);
        break;
      case Content::mask:
        add(kind.name, shape, batch_.mask);
        break;
      case Content::zeros:
        add(kind.name, shape, Tokens(batch_.ids.size()));
        break;
      case Content::noise:
        add_noise(kind.name, shape, kUnitVariance);
        break;
    }
  }

  void add_classifier(std::int64_t width) {
    constexpr float kInitialBound = 0.035F;  // A deviation of 0.02, as transformers draws a head.
    add_noise("head_weight", {width, recipe_.classes}, kInitialBound);
    add_noise("head_bias", {recipe_.classes}, kInitialBound);
    Tokens labels(rows_);
    for (std::int64_t& label : labels)
      label = static_cast<std::int64_t>(random_.below(static_cast<std::size_t>(recipe_.classes)));
    add("labels", {spec_.batch}, std::move(labels));
    add("label_weights", {spec_.batch}, std::vector(rows_, 1 / static_cast<float>(rows_)));
  }

  // Each real token predicts the next, and the last one the first: so even one token has a loss.
  void add_next_token_labels() {
    Tokens labels = batch_.ids;
    const auto real = static_cast<float>(std::ranges::count(batch_.mask, 1));
    std::vector<float> weights(labels.size());
    for (std::size_t index = 0; index < labels.size(); ++index) {
      const bool is_last = (index + 1) % length_ == 0 || batch_.mask[index + 1] == 0;
      labels[index] = batch_.ids[is_last ? index - index % length_ : index + 1];
      weights[index] = static_cast<float>(batch_.mask[index]) / real;
    }
    const Shape shape{spec_.batch, static_cast<std::int64_t>(length_)};
    add("labels", shape, std::move(labels));
    add("label_weights", shape, std::move(weights));
  }

  void add_noise(const std::string& name, const Shape& shape, float bound) {
    std::vector<float> values(elements_of<std::size_t>(shape));
    for (float& value : values) value = random_.within(bound);
    add(name, shape, std::move(values));
  }

  void add(const std::string& name, const Shape& shape, Tokens values) {
    tensors_.push_back(
        {name, "I64", shape, std::as_bytes(std::span(integers_.emplace_back(std::move(values))))});
  }

  void add(const std::string& name, const Shape& shape, std::vector<float> values) {
    tensors_.push_back(
        {name, "F32", shape, std::as_bytes(std::span(floats_.emplace_back(std::move(values))))});
  }

  const InputRecipe& recipe_;
  const Case& spec_;
  std::size_t rows_;
  std::size_t length_;
  Random random_;
  Batch batch_;
  std::deque<Tokens> integers_;
  std::deque<std::vector<float>> floats_;
  std::vector<TensorView> tensors_;
};

}  // namespace

Strings known_inputs() {
  Strings names;
  for (const InputKind& kind : input_kinds()) names.push_back(kind.name);
  return names;
}

Strings inputs_to_feed(const Strings& accepted) {
  Strings names;
  for (const InputKind& kind : input_kinds()) {
    const bool fits = names.empty() ? kind.beside.empty() : contains(kind.beside, names.front());
    if (fits && contains(accepted, kind.name)) names.push_back(kind.name);
  }
  return names;
}

Case fit_to_inputs(Case spec, const InputRecipe& recipe) {
  bool has_seq = false;
  for (const InputKind& kind : kinds_for(recipe, spec)) {
    for (const Axis& axis : kind.axes) {
      has_seq = has_seq || axis.key == "seq";
      if (axis.key == "image_size") spec.image_size = extent_of(axis, recipe, spec);
    }
  }
  for (const auto& [task, inputs] : recipe.described) {
    for (const DescribedInput& input : inputs)
      has_seq = has_seq || std::ranges::count(input.shape, kSeqAxis) > 0;
    if (recipe.extents.contains("image_size")) spec.image_size = recipe.extents.at("image_size");
  }
  if (!has_seq) spec.seq.reset();
  return spec;
}

double count_input_values(const InputRecipe& recipe, const Case& spec) {
  double count = 0;
  for (const InputKind& kind : kinds_for(recipe, spec)) {
    count += elements_of<double>(shape_of(kind, recipe, spec));
  }
  for (const DescribedInput& input : described_for(recipe, spec)) {
    count += elements_of<double>(shape_of(input, spec));
  }
  return count;
}

void write_inputs(const InputRecipe& recipe, const Case& spec, const Path& file) {
  InputWriter(recipe, spec).write(file);
}

}  // namespace mlrace
