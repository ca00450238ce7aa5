#include "data/dataset.hpp"

#include <algorithm>
#include <fstream>

#include "support/error.hpp"
#include "support/record.hpp"

namespace mlrace {
namespace {

constexpr std::string_view kExamplesFile = "examples.jsonl";
constexpr std::string_view kTensorsFile = "tensors.bin";

Example parse_example(const std::string& line) { return decoded<Example>(Json::parse(line)); }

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
