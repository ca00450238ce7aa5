#include "onnxruntime/profiler.hpp"

#include <chrono>
#include <set>

#include <fmt/format.h>

#include "support/files.hpp"
#include "support/json.hpp"

namespace mlrace::ort {
namespace {

std::int64_t nanoseconds_in(const Json& event, const char* key) {
  return std::chrono::nanoseconds(std::chrono::microseconds(event.at(key).get<std::int64_t>()))
      .count();
}

// Each file counts its time from 0, so the runs are laid end to end.
void add_run(const Path& file, worker::Profile& profile) {
  constexpr std::string_view kSuffix = "_kernel_time";
  const std::int64_t before = profile.wall_ns.value_or(0);
  for (const Json& event : parse_json(read_text_file(file))) {
    const std::string title = event.at("name");
    if (title == "model_run") profile.wall_ns = before + nanoseconds_in(event, "dur");
    if (!title.ends_with(kSuffix)) continue;
    const std::string type = event.at("args").at("op_name");
    // Their time is that of the nodes within, which are in the trace too.
    if (type == "Loop" || type == "If" || type == "Scan") continue;
    profile.operators.push_back({.name = type,
                                 .scopes = {title.substr(0, title.size() - kSuffix.size())},
                                 .start_ns = before + nanoseconds_in(event, "ts"),
                                 .ns = nanoseconds_in(event, "dur")});
  }
}

}  // namespace

worker::Profile RunProfiler::record(const std::function<void()>& call) {
  make_folder(folder_);
  runs_ = 0;
  call();
  runs_.reset();
  const std::set<Path> files(std::filesystem::directory_iterator(folder_), {});
  worker::Profile profile;
  for (const Path& file : files) add_run(file, profile);
  std::filesystem::remove_all(folder_);
  return profile;
}

Owned<RunOptions> RunProfiler::options_for_run() {
  if (!runs_) return nullptr;
  const auto options = api_.make(kCreateRunOptions, kReleaseRunOptions);
  const Path prefix = folder_ / fmt::format("{:09}", ++*runs_);
  api_.call(kRunOptionsEnableProfiling, options.get(), prefix.c_str());
  return options;
}

}  // namespace mlrace::ort
