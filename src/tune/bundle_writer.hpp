#pragma once

#include <functional>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "formats/manifest.hpp"
#include "models/model_source.hpp"
#include "protocol/contender_client.hpp"
#include "tune/processor.hpp"

namespace mlrace {

/// Throws InputError unless `folder` can be made, is empty, or holds a bundle and nothing else.
void require_room_for_bundle(const Path& folder);

class Packager;

/// What a bundle is made of.
struct BundleParts {
  const Stack& stack;
  const WorkerSpec& worker;
  const Checkpoint& checkpoint;
  Path tokenizer;  ///< The folder that the tokenizer has saved itself in.
  Case spec;       ///< As the winner ran it.
  std::string architecture;
  double latency_ms = 0;
  StringMap versions;          ///< Of what it ran on.
  const Packager& packager;    ///< Which adds the files of its kind.
  std::optional<Path> server;  ///< The program, if the bundle is to hold it.
  std::size_t batch_tokens = 0;
};

void copy_graphs(const ProcessorGraphs& graphs, const BundleParts& parts, const Path& folder,
                 Manifest& manifest);

/// Puts a processor's rules and graphs into the bundle in `folder`.
template <typename Rules>
void write_processor(const Rules& rules, const ProcessorGraphs& graphs, const BundleParts& parts,
                     const Path& folder, Manifest& manifest) {
  const std::string& file = manifest.processors[Rules::kName] =
      fmt::format("{}.json", Rules::kName);
  write_file(folder / file, dump_json(encode(rules), 2) + '\n');
  copy_graphs(graphs, parts, folder, manifest);
}

/// Writes a bundle's files into an empty or new folder, unchecked.
void fill_bundle(const BundleParts& parts, const Path& folder);

/// Leaves an earlier bundle whole unless the new one is complete, and `check`, which is given its
/// folder, has returned what the manifest says about it. The two then change places at once. Throws
/// Error, and whatever `check` throws.
void write_bundle(const BundleParts& parts, const Path& folder,
                  const std::function<Json(const Path&)>& check);

/// Makes `copy` a bundle of the same files with another manifest.
void link_with_manifest(const Path& bundle, const Path& copy, const Manifest& manifest);

}  // namespace mlrace
