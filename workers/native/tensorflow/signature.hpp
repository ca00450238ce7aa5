#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace mlrace::tensorflow {

/// The graph's tensors, as "OPERATION:N", by the names that a signature gives them.
struct Signature {
  std::map<std::string, std::string> inputs;
  std::map<std::string, std::string> outputs;
};

/// From a serialised MetaGraphDef, which is the only form in which the C interface has it.
/// Throws Error if that is malformed.
std::optional<Signature> find_signature(std::string_view meta_graph, const std::string& name);

}  // namespace mlrace::tensorflow
