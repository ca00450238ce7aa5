#include "plan/load_catalogue.hpp"

#include <algorithm>

#include <toml++/toml.h>

#include "core/error.hpp"

namespace mlrace {
namespace {

using Node = toml::node_view<const toml::node>;

std::string text(Node node) { return node.value_or(std::string()); }

Strings list(Node node, Strings otherwise = {}) {
  if (!node.is_array()) return otherwise;
  Strings items;
  for (const toml::node& item : *node.as_array()) items.push_back(text(Node(item)));
  return items;
}

template <typename Visit>
void for_each_key(Node table, Visit visit) {
  if (!table.is_table()) return;
  for (const auto& [key, value] : *table.as_table()) visit(std::string(key.str()), Node(value));
}

NativeWorker read_native(Node node, const Catalogue& catalogue) {
  const Node graph = node["export"];
  Needs needs = catalogue.needs_of(text(graph["environment"]));
  for (const std::string& module : list(graph["modules"])) needs.modules.push_back(module);
  return {text(node["executable"]),
          text(node["library"]),
          {text(graph["format"]), text(graph["file"]), needs}};
}

Stack read_stack(Node node, Node model_types, const Catalogue& catalogue) {
  Stack stack{.name = text(node["name"]),
              .description = text(node["description"]),
              .aliases = list(node["aliases"]),
              .adapter = text(node["adapter"]),
              .mode = text(node["mode"]),
              .tasks = list(node["tasks"], {"forward"}),
              .precisions = list(node["precisions"], {"fp32"}),
              .apis = list(node["apis"], {"low"}),
              .model_types = list(model_types[text(node["model_types"])]),
              .generates_with = list(node["generates_with"]),
              .default_for = list(node["default_for"]),
              .devices = list(node["devices"], {"cpu", "cuda"})};
  if (node["environment"]) {
    stack.needs = catalogue.needs_of(text(node["environment"]));
    stack.needs->modules = list(node["modules"], stack.needs->modules);
  }
  if (node["native"]) stack.native = read_native(node["native"], catalogue);
  for_each_key(node["options"],
               [&](const std::string& key, Node values) { stack.options[key] = list(values); });
  return stack;
}

}  // namespace

Catalogue load_catalogue(const Path& data) {
  const Path file = data / "catalogue.toml";
  try {
    const toml::table root = toml::parse_file(file.string());
    Catalogue catalogue;
    for_each_key(root["environment"], [&](const std::string& name, Node node) {
      catalogue.environments[name] = {.name = name,
                                      .packages = list(node["packages"]),
                                      .companions = list(node["companions"]),
                                      .excludes = list(node["excludes"]),
                                      .python = text(node["python"]),
                                      .modules = list(node["modules"]),
                                      .size = text(node["size"]),
                                      .replaces = text(node["replaces"]),
                                      .model_types = list(node["model_types"])};
      for_each_key(node["cuda"], [&](const std::string& version, Node packages) {
        catalogue.environments[name].cuda[std::stoi(version)] = list(packages);
      });
    });
    if (const toml::array* stacks = root["stack"].as_array()) {
      for (const toml::node& node : *stacks) {
        catalogue.stacks.push_back(read_stack(Node(node), root["model_types"], catalogue));
      }
    }
    for (const auto& preset : std::filesystem::directory_iterator(data / "presets")) {
      catalogue.presets.push_back(preset.path().stem());
    }
    std::ranges::sort(catalogue.presets);
    for_each_key(root["preset_origins"], [&](const std::string& name, Node node) {
      catalogue.preset_origins[name] = text(node);
    });
    for (const auto& suite : std::filesystem::directory_iterator(data / "suites")) {
      catalogue.suites[suite.path().stem()] = suite.path();
    }
    return catalogue;
  } catch (const std::exception& error) {
    throw Error("cannot load {}: {}; reinstall mlrace", file.string(), error.what());
  }
}

}  // namespace mlrace
