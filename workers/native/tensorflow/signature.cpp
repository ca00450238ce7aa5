#include "tensorflow/signature.hpp"

#include <cstdint>
#include <vector>

#include "support/error.hpp"

// A protobuf library would clash with the one inside TensorFlow, so the few fields are read here.
namespace mlrace::tensorflow {
namespace {

std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw Error("the SavedModel's signatures are damaged");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take(bytes, 1).front());
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// The strings or messages in field `number`.
std::vector<std::string_view> field(std::string_view message, std::uint64_t number) {
  enum WireType : std::uint8_t { varint = 0, fixed64 = 1, sized = 2 };
  std::vector<std::string_view> found;
  while (!message.empty()) {
    const std::uint64_t key = take_varint(message);
    const std::uint64_t type = key % 8;
    if (type == varint) {
      take_varint(message);
    } else if (type == sized) {
      const std::string_view content = take(message, take_varint(message));
      if (key / 8 == number) found.push_back(content);
    } else {
      take(message, type == fixed64 ? 8 : 4);
    }
  }
  return found;
}

std::string_view only(std::string_view message, std::uint64_t number) {
  const auto found = field(message, number);
  return found.empty() ? "" : found.back();
}

// A map's entry has its key in field 1 and its value in field 2; a TensorInfo, its name in 1.
std::map<std::string, std::string> tensors_in(std::string_view signature, std::uint64_t number) {
  std::map<std::string, std::string> tensors;
  for (const std::string_view entry : field(signature, number)) {
    tensors.emplace(only(entry, 1), only(only(entry, 2), 1));
  }
  return tensors;
}

}  // namespace

std::optional<Signature> find_signature(std::string_view meta_graph, const std::string& name) {
  constexpr std::uint64_t kSignatures = 5;
  for (const std::string_view entry : field(meta_graph, kSignatures)) {
    if (only(entry, 1) != name) continue;
    return Signature{tensors_in(only(entry, 2), 1), tensors_in(only(entry, 2), 2)};
  }
  return std::nullopt;
}

}  // namespace mlrace::tensorflow
