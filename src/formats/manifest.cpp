#include "formats/manifest.hpp"

#include <algorithm>

#include <sys/utsname.h>

#include "formats/checksum.hpp"
#include "formats/instructions.hpp"
#include "support/error.hpp"
#include "support/record.hpp"

namespace mlrace {
namespace {

namespace fs = std::filesystem;

void check_file(const Path& folder, const Path& name, const Json& sealed) {
  if (name.is_absolute() || std::ranges::count(name, "..") > 0) {
    throw Error("{} lies outside it", name.string());
  }
  if (!fs::is_regular_file(folder / name)) throw Error("{} is missing", name.string());
  if (const Bytes size = fs::file_size(folder / name); size != sealed.at("bytes")) {
    throw Error("{} has {} bytes, not {}", name.string(), size, dump_json(sealed.at("bytes")));
  }
  if (checksum_of(folder / name) != sealed.at("xxh3").get<std::string>())
    throw Error("{} has changed", name.string());
}

// Formats 1 to 3 had one graph, and named the processor's graphs in the file of its rules.
void convert_old_format(const Json& json, const Path& folder, Manifest& manifest) {
  manifest.graphs[Manifest::kModel] = {
      .file = json.at("graph"),
      .runtime = json.at("runtime"),
      .inputs = decoded<std::vector<Manifest::Input>>(json.at("inputs"))};
  for (const char* kind : {"pipeline", "generation"}) {
    const auto file = json.value(kind, std::optional<std::string>());
    if (!file) continue;
    manifest.processors[kind] = *file;
    if (!json.at("files").contains(*file)) return;
    const Json rules = parse_json(read_text_file(folder / *file));
    for (const char* name : {Manifest::kEncoder, Manifest::kDecoder}) {
      if (!rules.contains(name)) continue;
      manifest.graphs[name] = {rules.at(name), rules.at("runtime"),
                               rules.value("extension", std::optional<std::string>())};
    }
  }
}

Manifest read_checked(const Json& json, const Path& folder) {
  const Json& files = json.at("files");
  for (const auto& [name, sealed] : files.items()) check_file(folder, name, sealed);

  auto manifest = decoded<Manifest>(json);
  if (json.at("format") < Manifest::kFormat) convert_old_format(json, folder, manifest);
  if (manifest.threads < 1) throw Error("it asks for {} threads", manifest.threads);
  if (!manifest.graphs.contains(Manifest::kModel)) throw Error("it has no model");
  Strings needed;
  for (const auto& [name, graph] : manifest.graphs)
    needed.insert(needed.end(), {graph.runtime, graph.file, graph.extension.value_or(graph.file)});
  for (const auto& [kind, file] : manifest.processors) needed.push_back(file);
  for (const std::string& file : needed) {
    if (!files.contains(file)) throw Error("{} is not among its files", file);
  }
  return manifest;
}

}  // namespace

void seal_bundle(const Path& folder, const Manifest& manifest) {
  std::map<std::string, Json> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    files[entry.path().lexically_relative(folder)] = {{"bytes", entry.file_size()},
                                                      {"xxh3", checksum_of(entry.path())}};
  }
  Json json{{"format", Manifest::kFormat}};
  json.update(encode(manifest));
  json.update({{"about", nullptr}, {"files", files}});
  write_file(folder / kManifestFile, dump_json(json, 2) + '\n');
}

void describe_bundle(const Path& folder, const Json& about) {
  Json json = Json::parse(read_text_file(folder / kManifestFile));
  json["about"] = about;
  write_file(folder / kManifestFile, dump_json(json, 2) + '\n');
}

Manifest open_bundle(const Path& folder) {
  std::error_code ignored;
  if (!fs::exists(folder / kManifestFile, ignored)) {
    throw Error("{} is no bundle, as it has no {}", folder.string(), kManifestFile);
  }
  const Json json = parse_json(read_text_file(folder / kManifestFile));
  if (json.contains("format") && json["format"].is_number() && json["format"] > Manifest::kFormat) {
    throw Error("{} has format {}, and this release reads up to {}; update mlrace", folder.string(),
                dump_json(json["format"]), Manifest::kFormat);
  }
  Manifest manifest;
  try {
    manifest = read_checked(json, folder);
  } catch (const std::exception& error) {
    const bool is_malformed = dynamic_cast<const Json::exception*>(&error) != nullptr;
    throw Error("the bundle {} is damaged: {}; copy it again, or tune anew", folder.string(),
                is_malformed ? fmt::format("{} is malformed", kManifestFile) : error.what());
  }
  utsname system{};
  uname(&system);
  if (manifest.architecture != std::data(system.machine)) {
    throw Error("{} is for {}, and this machine is {}; tune on one like it", folder.string(),
                manifest.architecture, std::data(system.machine));
  }
  if (const Strings lacking = lacking_instructions(manifest.needs); !lacking.empty()) {
    throw Error("{} computes in {} with {}, which this CPU lacks; tune on one like it",
                folder.string(), manifest.precision, enumerate(lacking));
  }
  return manifest;
}

}  // namespace mlrace
