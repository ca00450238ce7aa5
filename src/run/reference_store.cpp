#include "run/reference_store.hpp"

#include <algorithm>

#include <sys/stat.h>
#include <unistd.h>

#include "formats/checksum.hpp"
#include "machine/topology.hpp"

namespace mlrace {
namespace {

namespace fs = std::filesystem;

// No program can set a file's time of change, as it can that of modification.
std::string state_of(const Path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

// Of the files below `folder` that have one of the extensions.
std::string digest_of(const Path& folder, const Strings& extensions,
                      std::string (*describe_file)(const Path&)) {
  Strings parts;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (contains(extensions, entry.path().extension().string()))
      parts.push_back(entry.path().string() + describe_file(entry.path()));
  }
  std::ranges::sort(parts);
  return digest(parts);
}

// Code that the user can edit may import anything else, and so change unseen.
bool runs_only_installed_code(const Checkpoint& checkpoint, const Path& python,
                              const PythonNeeds& needs, const Plan& plan, PythonPool& pythons) {
  const auto is_installed = [&](const std::string& module) {
    return pythons.locate(python, module)
        .value_or("")
        .parent_path()
        .filename()
        .native()
        .ends_with("-packages");
  };
  return !plan.trust_remote_code && !checkpoint.signature.recipe.write_own &&
         std::ranges::all_of(needs.modules, is_installed);
}

bool link_or_copy(const Path& from, const Path& to) {
  std::error_code error;
  fs::create_hard_link(from, to, error);
  if (error) fs::copy_file(from, to, error);
  return !error;
}

}  // namespace

ReferenceStore::ReferenceStore(const Checkpoint& checkpoint, const std::optional<Path>& python,
                               const SetupContext& setup, PythonPool& pythons)
    : scratch_root_(setup.paths.scratch) {
  const Plan& plan = setup.plan;
  const auto& needs = checkpoint.reference_needs;
  if (!python || !needs || plan.data || !plan.texts.empty() ||
      !runs_only_installed_code(checkpoint, *python, *needs, plan, pythons)) {
    return;
  }

  // A folder of packages changes whenever one is installed or removed.
  const Path packages = pythons.locate(*python, needs->modules.front()).value_or("").parent_path();
  Strings identity{checkpoint.identity,
                   digest_of(checkpoint.folder, {".json", ".safetensors"}, state_of),
                   digest_of(setup.paths.data / "python", {".py"}, checksum_of),
                   pythons.identity(*python, *needs),
                   state_of(packages),
                   processor_identity()};
  for (const Gpu& gpu : setup.gpus) identity.insert(identity.end(), {gpu.name, gpu.driver});
  cached_ = setup.cache.obtain({CacheKind::references, checkpoint.name, identity},
                               [](const Path& /*empty*/) {});
}

std::optional<Path> ReferenceStore::find(const std::string& key) const {
  std::error_code ignored;
  if (cached_ && fs::exists(*cached_ / key, ignored)) return *cached_ / key;
  if (scratch_ && fs::exists(scratch_->folder() / key, ignored)) return scratch_->folder() / key;
  return std::nullopt;
}

bool ReferenceStore::fetch(const std::string& key, const Path& destination) const {
  const auto file = find(key);
  return file && link_or_copy(*file, destination);
}

void ReferenceStore::keep(const std::string& key, const Path& file) {
  constexpr Bytes kLargestCached = 64 * kMiB;
  std::error_code error;
  if (has(key)) return;
  const bool is_cached = cached_ && fs::file_size(file, error) <= kLargestCached;
  if (!is_cached && !scratch_) scratch_.emplace(scratch_root_);
  const Path folder = is_cached ? *cached_ : scratch_->folder();

  const Path draft = folder / fmt::format(".draft-{}", getpid());
  fs::remove(draft, error);
  if (link_or_copy(file, draft)) fs::rename(draft, folder / key, error);
  fs::remove(draft, error);
}

}  // namespace mlrace
