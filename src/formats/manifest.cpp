#include "formats/manifest.hpp"

#include <algorithm>

#include <sys/utsname.h>

#include "formats/checksum.hpp"
#include "formats/instructions.hpp"
#include "support/error.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 3;

// The oldest that can hold it, so that as many releases as possible open it.
int format_of(const Manifest& manifest) {
  if (manifest.generation) return kFormat;
  return manifest.pipeline ? 2 : 1;
}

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

Manifest read_checked(const Json& json, const Path& folder) {
  Manifest manifest{.stack = json.at("stack"),
                    .runtime = json.at("runtime"),
                    .graph = json.at("graph"),
                    .precision = json.at("precision"),
                    .threads = json.at("threads"),
                    .options = json.at("options").get<StringMap>(),
                    .tokenizer = json.at("tokenizer").get<std::optional<std::string>>(),
                    .architecture = json.at("architecture"),
                    .latency_ms = json.at("latency_ms"),
                    .pipeline = json.value("pipeline", std::optional<std::string>()),
                    .needs = json.value("needs", Strings()),
                    .timed_with = json.value("timed_with", Strings()),
                    .generation = json.value("generation", std::optional<std::string>())};
  for (const Json& input : json.at("inputs")) {
    manifest.inputs.push_back(
        {input.at("name"), input.at("dtype"), input.at("shape").get<Shape>()});
  }
  if (manifest.threads < 1) throw Error("it asks for {} threads", manifest.threads);
  const Json& files = json.at("files");
  for (const std::string& needed :
       {manifest.runtime, manifest.graph, manifest.pipeline.value_or(manifest.graph),
        manifest.generation.value_or(manifest.graph)}) {
    if (!files.contains(needed)) throw Error("{} is not among its files", needed);
  }
  for (const auto& [name, sealed] : files.items()) check_file(folder, name, sealed);
  return manifest;
}

}  // namespace

void seal_bundle(const Path& folder, const Manifest& manifest, const Json& about) {
  Json inputs = Json::array();
  for (const auto& [name, dtype, shape] : manifest.inputs) {
    inputs.push_back({{"name", name}, {"dtype", dtype}, {"shape", shape}});
  }
  std::map<std::string, Json> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    files[entry.path().lexically_relative(folder)] = {{"bytes", entry.file_size()},
                                                      {"xxh3", checksum_of(entry.path())}};
  }
  const Json json{{"format", format_of(manifest)},
                  {"stack", manifest.stack},
                  {"runtime", manifest.runtime},
                  {"architecture", manifest.architecture},
                  {"graph", manifest.graph},
                  {"precision", manifest.precision},
                  {"threads", manifest.threads},
                  {"options", manifest.options},
                  {"inputs", inputs},
                  {"tokenizer", manifest.tokenizer},
                  {"latency_ms", manifest.latency_ms},
                  {"pipeline", manifest.pipeline},
                  {"generation", manifest.generation},
                  {"needs", manifest.needs},
                  {"timed_with", manifest.timed_with},
                  {"about", about},
                  {"files", files}};
  write_file(folder / kManifestFile, dump_json(json, 2) + '\n');
}

Manifest open_bundle(const Path& folder) {
  std::error_code ignored;
  if (!fs::exists(folder / kManifestFile, ignored)) {
    throw Error("{} is no bundle, as it has no {}", folder.string(), kManifestFile);
  }
  const Json json = parse_json(read_text_file(folder / kManifestFile));
  if (json.contains("format") && json["format"].is_number() && json["format"] > kFormat) {
    throw Error("{} has format {}, and this release reads up to {}; update mlrace", folder.string(),
                dump_json(json["format"]), kFormat);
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
