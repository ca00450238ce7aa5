#include "plan/load_catalogue.hpp"

#include <algorithm>

#include <toml++/toml.h>

#include "support/error.hpp"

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

StringMap dictionary(Node table) {
  StringMap values;
  for_each_key(table, [&](const std::string& key, Node value) { values[key] = text(value); });
  return values;
}

template <typename Read>
auto records(Node array, Read read) {
  std::vector<decltype(read(array))> items;
  if (!array.is_array()) return items;
  for (const toml::node& item : *array.as_array()) items.push_back(read(Node(item)));
  return items;
}

NativeWorker read_native(Node node, Node steps, const Catalogue& catalogue) {
  const auto read_step = [&](Node name) {
    const Node step = steps[text(name)];
    PythonNeeds needs = catalogue.needs_of(text(step["environment"]));
    for (const std::string& module : list(step["modules"])) needs.modules.push_back(module);
    return ExportStep{text(step["op"]),         text(step["format"]),    text(step["file"]), needs,
                      list(step["depends_on"]), dictionary(step["when"])};
  };
  return {.executable = text(node["executable"]),
          .source = text(node["source"]),
          .includes = list(node["includes"]),
          .links = list(node["links"]),
          .library = text(node["library"]),
          .reads = list(node["reads"]),
          .steps = records(node["steps"], read_step),
          .ships = list(node["ships"]),
          .starts = records(node["starts"], dictionary),
          .tweaks = records(node["tweaks"], dictionary)};
}

Stack read_stack(Node node, const toml::table& root, const Catalogue& catalogue) {
  Stack stack{.name = text(node["name"]),
              .description = text(node["description"]),
              .aliases = list(node["aliases"]),
              .adapter = text(node["adapter"]),
              .mode = text(node["mode"]),
              .tasks = list(node["tasks"], {"forward"}),
              .precisions = list(node["precisions"], {"fp32"}),
              .apis = list(node["apis"], {"low"}),
              .model_types = list(root["model_types"][text(node["model_types"])]),
              .generates_with = list(node["generates_with"]),
              .default_for = list(node["default_for"]),
              .devices = list(node["devices"], {"cpu", "cuda"}),
              .approximations = dictionary(node["approximations"])};
  if (node["environment"]) {
    stack.needs = catalogue.needs_of(text(node["environment"]));
    stack.needs->modules = list(node["modules"], stack.needs->modules);
  }
  if (node["native"]) stack.native = read_native(node["native"], root["step"], catalogue);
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
                                      .model_types = list(node["model_types"]),
                                      .build_hook = text(node["build_hook"])};
      for_each_key(node["cuda"], [&](const std::string& version, Node packages) {
        catalogue.environments[name].cuda[std::stoi(version)] = list(packages);
      });
    });
    if (const toml::array* stacks = root["stack"].as_array()) {
      for (const toml::node& node : *stacks) {
        catalogue.stacks.push_back(read_stack(Node(node), root, catalogue));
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
