#include "tune/bundle_writer.hpp"

#include <algorithm>

#include "domain/json.hpp"
#include "formats/instructions.hpp"
#include "formats/manifest.hpp"
#include "models/weight_files.hpp"
#include "tasks/inputs.hpp"
#include "tune/draft_folder.hpp"
#include "tune/packager.hpp"
#include "tune/server_files.hpp"

namespace mlrace {
namespace {

namespace fs = std::filesystem;

template <typename Predicate>
void copy_files(const Path& from, const Path& to, Predicate is_wanted) {
  for (const std::string& name : files_in(from)) {
    if (!is_wanted(name)) continue;
    fs::create_directories(to);
    fs::copy_file(from / name, to / name, fs::copy_options::skip_existing);
  }
}

void copy_runtime(const NativeWorker& native, const Path& package, const Path& to) {
  for (const Path stem : native.ships) {
    copy_files((package / stem).parent_path(), to,
               [&](const std::string& name) { return name.starts_with(stem.filename().native()); });
  }
}

// It serves as an example, so it holds none of the user's texts.
std::vector<Manifest::Input> write_example(InputRecipe recipe, const Case& spec, const Path& path) {
  recipe.texts.clear();
  write_inputs(recipe, spec, path);
  const TensorFile file(path);
  std::vector<Manifest::Input> inputs;
  for (const auto& [name, tensor] : file.tensors())
    inputs.push_back({name, tensor.dtype, tensor.shape});
  return inputs;
}

Strings instructions_for(const Stack& stack, const Precision& precision, const StringMap& options) {
  Strings present = present_instructions();
  if (stack.native && !stack.native->source.empty())
    return present;  // It is compiled for this CPU.
  Strings needed;
  for (const std::string& name : present) {
    if (precision == Precision::bf16 && name.ends_with("bf16") && !name.starts_with("amx"))
      needed.push_back(name);
  }
  // At these options' defaults, any CPU gives the same in int8.
  for (const auto& [key, any_of] : stack.quantization.instructions) {
    if (precision != Precision::int8 || !options.contains(key) ||
        options.at(key) == stack.options.at(key).front())
      continue;
    if (const auto found = std::ranges::find_first_of(any_of, present); found != any_of.end())
      needed.push_back(*found);
  }
  return needed;
}

Strings names_of_outputs(const Signature& model) {
  Strings names;
  for (const NamedOutput& output : model.outputs) names.push_back(output.name);
  return names.empty() ? Strings{"last_hidden_state"} : names;
}

// The first thing in `folder` that no bundle put there.
std::optional<Path> foreign_file_in(const Path& folder) {
  Json files;
  if (fs::exists(folder / kManifestFile)) {
    const Json manifest = parse_json(read_text_file(folder / kManifestFile));
    if (!manifest.contains("files")) return kManifestFile;
    files = manifest["files"];
  }
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    Path name = entry.path().lexically_relative(folder);
    if (*name.begin() == DraftFolder::kName) continue;
    if (!entry.is_directory() && name != kManifestFile && !files.contains(name)) return name;
  }
  return std::nullopt;
}

}  // namespace

void require_room_for_bundle(const Path& folder) {
  require_writable_folder(folder);
  std::error_code error;
  if (fs::exists(folder, error)) {
    if (const auto foreign = foreign_file_in(folder)) {
      throw InputError("{} holds {}, which is no part of a bundle; give --output a new folder",
                       folder.string(), foreign->string());
    }
    if (fs::exists(folder / kManifestFile, error) && !DraftFolder::can_replace(folder)) {
      throw InputError(
          "{} holds a bundle, and cannot be swapped for a new one since it is the current folder, "
          "a mount point or in a read-only one; give --output a folder within it",
          folder.string());
    }
  }
}

void copy_graphs(const ProcessorGraphs& graphs, const BundleParts& parts, const Path& folder,
                 Manifest& manifest) {
  if (!graphs.scratch) return;
  // Two releases of one runtime have files of the same names.
  const Path runtime =
      graphs.library == parts.worker.runtime.value_or("") ? "runtime" : "processor/runtime";
  copy_runtime(*graphs.runtime, graphs.package, folder / runtime);
  Manifest::Graph graph{.runtime = runtime / graphs.library.filename()};
  if (!graphs.extension.empty())
    fs::copy_file(graphs.extension,
                  folder / graph.extension.emplace(runtime / graphs.extension.filename()));

  copy_files(graphs.scratch->folder(), folder / "processor", [](const std::string& name) {
    return name.ends_with(".xml") || name.ends_with(".bin") || name.ends_with(".json");
  });
  for (const char* name : {Manifest::kEncoder, Manifest::kDecoder}) {
    graph.file = fmt::format("processor/{}.xml", name);
    if (exists(folder / graph.file)) manifest.graphs[name] = graph;
  }
}

void fill_bundle(const BundleParts& parts, const Path& folder) {
  fs::create_directories(folder / "runtime");
  const Path graph = parts.worker.artifact.value_or("");
  const Path library = parts.worker.runtime.value_or("");
  copy_files(graph.parent_path(), folder / "model",
             [](const std::string& name) { return !name.starts_with('.'); });
  // The config of the user's own model holds only where its code lies.
  if (!parts.checkpoint.signature.recipe.write_own)
    fs::copy_file(parts.checkpoint.folder / kConfigFile, folder / kConfigFile);
  if (parts.stack.native)
    copy_runtime(*parts.stack.native, parts.worker.package, folder / "runtime");
  fs::copy_file(library, folder / "runtime" / library.filename(), fs::copy_options::skip_existing);
  const Manifest::Graph model{.file = "model" / graph.filename(),
                              .runtime = "runtime" / library.filename(),
                              .inputs = write_example(parts.checkpoint.signature.recipe, parts.spec,
                                                      folder / "example.safetensors"),
                              .outputs = names_of_outputs(parts.checkpoint.signature)};
  Manifest manifest{
      .stack = parts.stack.name,
      .device = parts.spec.device.type.name(),
      .precision = parts.spec.precision.name(),
      .threads = parts.spec.threads,
      .options = parts.worker.options,
      .graphs = {{Manifest::kModel, model}},
      .architecture = parts.architecture,
      .needs = instructions_for(parts.stack, parts.spec.precision, parts.worker.options),
      .timed_with = present_instructions(),
      .latency_ms = parts.latency_ms,
      .batch_tokens = parts.batch_tokens};
  if (const auto& native = parts.stack.native; native && native->ships_without) {
    const auto version = parts.versions.find(*native->ships_without);
    manifest.requires_installed[*native->ships_without] =
        version == parts.versions.end() ? "" : version->second;
  }
  parts.packager.add_files(parts, folder, manifest);
  if (!fs::is_empty(parts.tokenizer)) {
    fs::copy(parts.tokenizer, folder / "tokenizer", fs::copy_options::recursive);
    fs::permissions(folder / "tokenizer", fs::status(folder / "model").permissions());
    manifest.tokenizer = "tokenizer";
  }
  if (parts.server) add_server(*parts.server, folder);
  seal_bundle(folder, manifest);
  // Some exporters write for their owner alone, and a service may run the bundle as another user.
  const fs::perms usual = fs::status(folder / kManifestFile).permissions();
  for (const std::string& name : files_in(folder / "model"))
    fs::permissions(folder / "model" / name, usual);
}

void link_with_manifest(const Path& bundle, const Path& copy, const Manifest& manifest) {
  fs::copy(bundle, copy, fs::copy_options::recursive | fs::copy_options::create_hard_links);
  fs::remove(copy / kManifestFile);
  seal_bundle(copy, manifest);
}

void write_bundle(const BundleParts& parts, const Path& folder,
                  const std::function<Json(const Path&)>& check) {
  require_room_for_bundle(folder);  // Again, since the search has taken minutes.
  try {
    DraftFolder draft(folder);
    fill_bundle(parts, draft.path());
    describe_bundle(draft.path(), check(draft.path()));
    draft.commit();
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot write the bundle {}: {}", folder.string(), error.what());
  }
}

}  // namespace mlrace
