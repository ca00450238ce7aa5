#include "data/dataset.hpp"

#include <algorithm>
#include <fstream>

#include "support/error.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

constexpr std::string_view kExamplesFile = "examples.jsonl";
constexpr std::string_view kTensorsFile = "tensors.bin";

TensorInfo parse_stored_tensor(const Json& json) {
  TensorInfo tensor{.dtype = json.at("dtype"),
                    .shape = json.at("shape").get<Shape>(),
                    .offset = json.at("offset"),
                    .size = json.at("size")};
  for (const std::int64_t extent : tensor.shape)
    tensor.elements *= static_cast<std::size_t>(extent);
  return tensor;
}

Example parse_example(const std::string& line) try {
  const Json json = Json::parse(line);
  Example example{.place = json.at("place"),
                  .number = json.value("number", std::size_t{0}),
                  .preview = json.at("preview"),
                  .label = json.at("label").get<std::optional<Strings>>(),
                  .label_boxes = json.at("label_boxes").get<std::vector<double>>(),
                  .is_truncated = json.at("is_truncated"),
                  .words = json.at("words").get<Strings>(),
                  .word_of_token = json.at("word_of_token").get<std::vector<int>>()};
  for (const Json& input : json.at("tensors"))
    example.inputs.push_back({input.at("name"), parse_stored_tensor(input)});
  const Json raw = json.value("raw", Json::object());
  example.raw.texts = raw.value("texts", Strings());
  if (raw.contains("file")) example.raw.file = parse_stored_tensor(raw["file"]);
  if (raw.contains("array")) example.raw.array = parse_stored_tensor(raw["array"]);
  return example;
} catch (const Json::exception& error) {
  throw Error("an encoded example is damaged: {}", error.what());
}

std::ifstream open_at(const Path& path, Bytes offset) {
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(offset)))
    throw Error("cannot read {}: {}", path.string(), last_system_error());
  return file;
}

}  // namespace

Dataset::Dataset(Path folder, Encoding encoding, const std::function<void(const Example&)>& check)
    : folder_(std::move(folder)), encoding_(std::move(encoding)) {
  std::ifstream file = open_at(folder_ / kExamplesFile, 0);
  Bytes offset = 0;
  for (std::string line; std::getline(file, line); offset += line.size() + 1) {
    const Example example = parse_example(line);
    check(example);
    entries_.push_back(
        {offset, example.inputs.front().tensor.elements, example.is_truncated, example.number});
  }
}

std::size_t Dataset::truncated_among(std::size_t count) const {
  return static_cast<std::size_t>(
      std::ranges::count(std::span(entries_).first(count), true, &Entry::is_truncated));
}

void Dataset::rearrange(std::span<const std::size_t> order) {
  const std::vector<Entry> before = entries_;
  std::ranges::transform(order, entries_.begin(), [&](std::size_t index) { return before[index]; });
}

std::vector<Example> Dataset::read(std::size_t first, std::size_t count) const {
  std::ifstream file = open_at(folder_ / kExamplesFile, 0);
  std::vector<Example> examples;
  std::string line;
  for (std::size_t index = first; index < std::min(first + count, size()); ++index) {
    std::getline(file.seekg(static_cast<std::streamoff>(entries_[index].offset)), line);
    examples.push_back(parse_example(line));
  }
  return examples;
}

std::vector<char> Dataset::bytes_of(const TensorInfo& tensor) const {
  std::vector<char> bytes(tensor.size);
  if (!open_at(folder_ / kTensorsFile, tensor.offset).read(bytes.data(), std::ssize(bytes)))
    throw Error("cannot read {}", (folder_ / kTensorsFile).string());
  return bytes;
}

}  // namespace mlrace
