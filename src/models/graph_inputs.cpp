#include "models/graph_inputs.hpp"

#include <algorithm>

#include "domain/failure.hpp"
#include "domain/input_recipe.hpp"
#include "domain/model.hpp"
#include "formats/tensor_file.hpp"

namespace mlrace {
namespace {

constexpr int kDefaultImageSize = 224;

// "3x224x224" or "seqx80".
std::vector<std::int64_t> parse_shape(const std::string& text) {
  constexpr std::int64_t kMostExtent = 1 << 24;
  std::vector<std::int64_t> shape;
  for (const std::string& word : split(lowercase(text), 'x')) {
    const std::int64_t extent = parse_integer(word).value_or(0);
    if (word != "seq" && (extent < 1 || extent > kMostExtent)) {
      throw InputError("--feed cannot have the shape '{}'; write one such as 3x224x224 or seqx80",
                       text);
    }
    shape.push_back(word == "seq" ? kSeqAxis : extent);
  }
  return shape;
}

DescribedInput whole_numbers(const std::string& name, std::vector<std::int64_t> shape) {
  const auto mentions = [&](const char* word) {
    return lowercase(name).find(word) != std::string::npos;
  };
  std::vector<double> pattern;
  if (mentions("mask")) pattern = {1};
  if (mentions("type") || mentions("segment")) pattern = {0};
  return {name, std::move(shape), pattern, true};
}

// What a name alone tells, by the custom of transformers.
std::optional<DescribedInput> by_name(const std::string& name, int image_size) {
  if (name == "pixel_values") return DescribedInput{name, {3, image_size, image_size}};
  if (name.ends_with("ids") || name.ends_with("mask")) return whole_numbers(name, {kSeqAxis});
  return std::nullopt;
}

class InputReader {
 public:
  explicit InputReader(const Model& model)
      : model_(model), image_size_(model.image_size.value_or(kDefaultImageSize)) {}

  GraphInputs read(const std::vector<GraphInput>& declared) && {
    std::vector<DescribedInput>& described = inputs_.described;
    for (const std::string& entry : model_.feed) described.push_back(from_feed(entry));
    if (described.empty()) {
      for (const GraphInput& input : declared) described.push_back(from_graph(input));
    }
    if (described.empty()) ask_for_feed("its inputs");
    return std::move(inputs_);
  }

 private:
  [[noreturn]] void ask_for_feed(const std::string& unknown) const {
    throw InputError(
        "{} does not tell {}; list them in order, as in --feed input_ids,attention_mask or --feed "
        "image=3x224x224",
        model_.name, unknown);
  }

  DescribedInput from_name(const std::string& name) {
    const auto input = by_name(name, image_size_);
    if (!input) ask_for_feed(fmt::format("the shapes of its inputs, such as '{}'", name));
    if (!input->is_whole) inputs_.image_size = image_size_;
    return *input;
  }

  DescribedInput from_feed(const std::string& entry) {
    const std::size_t at = entry.find('=');
    if (at == std::string::npos) return from_name(entry);
    const std::string name(trim(entry.substr(0, at)));
    auto shape = parse_shape(entry.substr(at + 1));
    const auto usual = by_name(name, image_size_);
    return usual && usual->is_whole ? whole_numbers(name, shape) : DescribedInput{name, shape};
  }

  DescribedInput from_graph(const GraphInput& input) {
    const std::string& name = input.name;
    if (!input.shape) return from_name(name);
    Shape shape = *input.shape;
    if (shape.empty())
      throw Failure(Status::unsupported, "the graph's input '{}' has no batch", name);
    if (shape.front() > 0) inputs_.fixed_batch = shape.front();
    shape.erase(shape.begin());
    if (input.is_whole) return whole_numbers(name, shape);
    // Three axes of floats, some of them free, are taken for channels, height and width.
    if (shape.size() == 3 && std::ranges::count(shape, kSeqAxis) > 0) {
      if (std::ranges::count(shape, kSeqAxis) == 3) shape.front() = 3;
      std::ranges::replace(shape, kSeqAxis, std::int64_t{image_size_});
      inputs_.image_size = image_size_;
    }
    return {name, shape};
  }

  const Model& model_;

  int image_size_;
  GraphInputs inputs_;
};

}  // namespace

GraphInputs plan_graph_inputs(const Model& model, const std::vector<GraphInput>& declared) {
  return InputReader(model).read(declared);
}

}  // namespace mlrace
