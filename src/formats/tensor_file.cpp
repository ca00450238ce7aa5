#include "formats/tensor_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <fmt/format.h>

#include "formats/element_type.hpp"
#include "support/error.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr Bytes kLongestHeader = 16 * kMiB;
constexpr Bytes kHeaderOffset = sizeof(std::uint64_t);  // Its length comes first.

TensorInfo parse_entry(const nlohmann::json& entry, Bytes data_start, Bytes file_size) {
  TensorInfo tensor{.dtype = entry.at("dtype"), .shape = entry.at("shape").get<Shape>()};
  const auto [begin, end] = entry.at("data_offsets").get<std::array<Bytes, 2>>();
  if (begin > end) throw Error("a tensor ends before it begins");
  if (end > file_size - data_start) throw Error("it is cut short at {} bytes", file_size);
  tensor.offset = data_start + begin;
  tensor.size = end - begin;

  double elements = 1;  // Exact up to any size that a file can have, and it cannot wrap around.
  for (const std::int64_t extent : tensor.shape) {
    if (extent < 0) throw Error("a tensor has a negative extent");
    elements *= static_cast<double>(extent);
  }
  // A checkpoint may hold types that only the frameworks can read.
  if (const ElementType* dtype = find_element_type(tensor.dtype)) {
    if (elements * static_cast<double>(dtype->size) != static_cast<double>(tensor.size)) {
      throw Error("a tensor's size does not fit its shape");
    }
    tensor.elements = tensor.size / dtype->size;
  }
  return tensor;
}

}  // namespace

std::string format_shape(const Shape& shape) {
  return shape.empty() ? "a scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

TensorFile::TensorFile(const Path& path) : path_(path), file_(path, std::ios::binary) {
  if (!file_) throw Error("cannot read {}: {}", path.string(), last_system_error());
  try {
    const Bytes file_size = std::filesystem::file_size(path);
    if (file_size < kHeaderOffset) throw Error("it is cut short at {} bytes", file_size);
    std::uint64_t length = 0;
    std::memcpy(&length, read(0, kHeaderOffset).data(), sizeof length);
    if (length > kLongestHeader) throw Error("it has no safetensors header");
    if (length > file_size - kHeaderOffset) throw Error("it is cut short at {} bytes", file_size);
    // Not Json, whose ordered objects take quadratic time over thousands of tensors.
    const auto header = nlohmann::json::parse(read(kHeaderOffset, length));
    for (const auto& [name, entry] : header.get_ref<const nlohmann::json::object_t&>()) {
      if (name == "__metadata__") continue;
      tensors_[name] = parse_entry(entry, kHeaderOffset + length, file_size);
    }
  } catch (const Json::exception&) {
    throw Error("{} is damaged: its header is malformed", path.string());
  } catch (const std::runtime_error& error) {
    throw Error("{} is damaged: {}", path.string(), error.what());
  }
}

std::vector<std::string> names_in_order(const TensorFile& file) {
  std::multimap<std::pair<Bytes, Bytes>, std::string> by_place;
  for (const auto& [name, tensor] : file.tensors()) {
    by_place.emplace(std::pair(tensor.offset, tensor.size), name);
  }
  std::vector<std::string> names;
  names.reserve(by_place.size());
  for (const auto& [place, name] : by_place) names.push_back(name);
  return names;
}

std::vector<double> TensorFile::values(const TensorInfo& tensor, std::size_t first,
                                       std::size_t count) {
  const ElementType* dtype = find_element_type(tensor.dtype);
  if (dtype == nullptr) throw Error("cannot read values of type {}", tensor.dtype);
  const std::size_t size = std::min(count, tensor.elements - first) * dtype->size;
  return decode_elements(read(tensor.offset + first * dtype->size, size), *dtype);
}

std::vector<char> TensorFile::bytes(const TensorInfo& tensor) {
  return read(tensor.offset, tensor.size);
}

std::vector<char> TensorFile::read(Bytes offset, Bytes size) {
  std::vector<char> raw(size);
  file_.seekg(static_cast<std::streamoff>(offset));
  if (!file_.read(raw.data(), std::ssize(raw))) throw Error("cannot read {}", path_.string());
  return raw;
}

void write_tensors(const Path& path, std::span<const TensorSpan> tensors) {
  Json entries = Json::object();
  Bytes offset = 0;
  for (const auto& [name, dtype, shape, data] : tensors) {
    entries[name] = {
        {"dtype", dtype}, {"shape", shape}, {"data_offsets", {offset, offset + data.size()}}};
    offset += data.size();
  }
  std::string header = dump_json(entries);
  header.resize((header.size() + kHeaderOffset - 1) / kHeaderOffset * kHeaderOffset, ' ');

  std::ofstream file(path, std::ios::binary);
  const auto length = std::bit_cast<std::array<char, kHeaderOffset>>(std::uint64_t{header.size()});
  file.write(length.data(), length.size()) << header;
  for (const TensorSpan& tensor : tensors) {
    file.write(reinterpret_cast<const char*>(tensor.data.data()), std::ssize(tensor.data));
  }
  file.close();
  if (!file) throw Error("cannot write {}: {}", path.string(), last_system_error());
}

}  // namespace mlrace
