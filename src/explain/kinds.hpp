#pragma once

#include <optional>
#include <string_view>

#include "domain/explanation.hpp"
#include "protocol/profile.hpp"

namespace mlrace {

/// By the words in its name, which every runtime spells in its own way.
PartKind kind_of_operator(std::string_view name);

/// The kind of all that the module does itself. Empty if its operators must tell, as in a block
/// that adds a residual.
std::optional<PartKind> kind_of_module(const ModuleWork& module, bool has_children);

}  // namespace mlrace
