#include "domain/catalogue.hpp"

#include "support/error.hpp"

namespace mlrace {

const Stack& Catalogue::stack(std::string_view name) const {
  const std::string wanted = lowercase(name);
  Strings names;
  for (const Stack& stack : stacks) {
    if (stack.name == wanted || contains(stack.aliases, wanted)) return stack;
    if (stack.needs) names.push_back(stack.name);
  }
  throw InputError("unknown stack '{}'; {}", name, suggest(name, names));
}

PythonNeeds Catalogue::for_model(const PythonNeeds& needs, const std::string& model_type) const {
  for (const auto& [name, older] : environments) {
    if (older.replaces == needs.environment && contains(older.model_types, model_type) &&
        contains(needs.modules, "transformers")) {
      return {name, needs.modules};
    }
  }
  return needs;
}

}  // namespace mlrace
