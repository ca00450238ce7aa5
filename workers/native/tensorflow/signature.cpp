#include "tensorflow/signature.hpp"

#include <cstdint>
#include <vector>

#include "support/error.hpp"

// A protobuf library would clash with the one inside TensorFlow, so the few fields are read here.
namespace mlrace::tensorflow {
namespace {

// Removes the first `count` bytes, and returns them.
std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw Error("the SavedModel's signatures are damaged");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

// Removes a number that is stored seven bits to a byte, and returns it.
std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take(bytes, 1).front());
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// All the strings or messages in the field `number`.
std::vector<std::string_view> repeated_field(std::string_view message, std::uint64_t number) {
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

// The string or message in the field `number`; empty if there is none.
std::string_view field(std::string_view message, std::uint64_t number) {
  const auto found = repeated_field(message, number);
  return found.empty() ? "" : found.back();
}

// The fields of each entry of a map.
constexpr std::uint64_t kKey = 1;
constexpr std::uint64_t kValue = 2;

// The names of the tensors in the field `number` of a SignatureDef, which is a map of TensorInfo.
std::map<std::string, std::string> tensors_in(std::string_view signature, std::uint64_t number) {
  constexpr std::uint64_t kName = 1;
  std::map<std::string, std::string> tensors;
  for (const std::string_view entry : repeated_field(signature, number)) {
    tensors.emplace(field(entry, kKey), field(field(entry, kValue), kName));
  }
  return tensors;
}

}  // namespace

std::optional<Signature> find_signature(std::string_view meta_graph, const std::string& name) {
  constexpr std::uint64_t kSignatures = 5;
  constexpr std::uint64_t kInputs = 1;
  constexpr std::uint64_t kOutputs = 2;
  for (const std::string_view entry : repeated_field(meta_graph, kSignatures)) {
    if (field(entry, kKey) != name) continue;
    const std::string_view signature = field(entry, kValue);
    return Signature{tensors_in(signature, kInputs), tensors_in(signature, kOutputs)};
  }
  return std::nullopt;
}

}  // namespace mlrace::tensorflow
