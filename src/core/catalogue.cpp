#include "core/catalogue.hpp"

#include "core/error.hpp"

namespace mlrace {

const Stack& Catalogue::stack(std::string_view name) const {
  const std::string wanted = lowercase(name);
  Strings names;
  for (const Stack& stack : stacks) {
    if (stack.name == wanted || contains(stack.aliases, wanted)) return stack;
    if (stack.name != kScript) names.push_back(stack.name);
  }
  throw InputError("unknown stack '{}'; {}", name, suggest(name, names));
}

}  // namespace mlrace
