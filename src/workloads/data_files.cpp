#include "workloads/data_files.hpp"

#include <algorithm>

#include "models/fetch.hpp"

namespace mlrace {
namespace {

struct FetchDataset {
  std::string repo;
  std::string part;
  std::optional<std::string> revision;
  MLRACE_REQUEST("hub_dataset", repo, part, revision)
};

struct FetchedDataset {
  std::string commit;
  std::vector<Path> files;
  std::string split;
  bool is_for_training = false;
  MLRACE_FIELDS(commit, files, split, is_for_training)
};

DataFiles download_data(const DataSource& source, const SetupContext& setup, PythonPool& pythons) {
  const Path python = pythons.for_job(setup.catalogue.needs_of("hub"));
  setup.progress.stage("Fetching " + source.name);
  const std::size_t colon = source.location.find(':');
  const std::string part = colon == std::string::npos ? "" : source.location.substr(colon + 1);
  const auto fetched = pythons.ask<FetchedDataset>(
      python, FetchDataset{source.location.substr(0, colon), part, source.revision});
  if (!fetched.split.empty()) {
    setup.progress.note(
        fmt::format("Using the split {} of {}{}", fetched.split, source.name,
                    fetched.is_for_training ? ", which the model may have learnt from" : ""));
  }
  return {fetched.files, fetched.commit};
}

DataFiles find_data(const Path& path) try {
  if (!is_directory(path)) return {{path}, digest_files(path.parent_path(), {path.filename()})};
  Strings names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (entry.is_regular_file()) names.push_back(entry.path().lexically_relative(path));
  }
  std::ranges::sort(names);
  return {{path}, digest_files(path, names)};
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError("cannot read {}: {}", path.string(), error.code().message());
}

}  // namespace

DataFiles fetch_data(const DataSource& source, const SetupContext& setup, PythonPool& pythons) {
  DataFiles files =
      source.is_on_hub ? download_data(source, setup, pythons) : find_data(source.location);
  if (source.revision.value_or(files.revision) != files.revision) {
    throw InputError("{} has changed since the run began; start a new run", source.name);
  }
  return files;
}

}  // namespace mlrace
