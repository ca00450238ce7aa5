#include "app/example_lines.hpp"

#include <utility>

#include "support/error.hpp"
#include "support/json.hpp"
#include "support/line_reader.hpp"

namespace mlrace {
namespace {

void add_values(const Json& values, std::size_t axis, Bundle::Array& array) {
  if (axis == array.shape.size() && values.is_number()) {
    array.values.push_back(values);
    return;
  }
  if (axis == array.shape.size() || !values.is_array() || std::ssize(values) != array.shape[axis])
    throw Error("it is no array of numbers with rows of equal length");
  for (const Json& row : values) add_values(row, axis + 1, array);
}

Bundle::Array array_in(const Json& values) {
  Bundle::Array array;
  for (const Json* first = &values; first->is_array() && !first->empty(); first = &first->front())
    array.shape.push_back(std::ssize(*first));
  add_values(values, 0, array);
  return array;
}

}  // namespace

Bundle::Example example_in(const std::string& line, Bundle::Medium medium) {
  if (line.size() > LineReader::kLongestLine)
    throw Error("it is longer than {}", format_bytes(LineReader::kLongestLine));
  if (medium == Bundle::Medium::pair) {
    const std::size_t tab = line.find('\t');
    if (tab == std::string::npos) throw Error("it has no tab between its two texts");
    return Bundle::Example(line.substr(0, tab), line.substr(tab + 1));
  }
  if (medium != Bundle::Medium::arrays) return line;
  const Json json = parse_json(line);
  Bundle::Example example;
  if (json.is_object()) {
    for (const auto& [name, values] : json.items()) example.inputs[name] = array_in(values);
  } else {
    example.array = array_in(json);
  }
  return example;
}

}  // namespace mlrace
