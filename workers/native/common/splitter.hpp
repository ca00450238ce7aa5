#pragma once

#include <memory>
#include <vector>

#include "mlrace/worker.hpp"

namespace mlrace::worker {

/// Runtimes that share one loaded model, and may run at the same time.
using Streams = std::vector<std::unique_ptr<Runtime>>;

/// How many streams the option `streams` asks for. Several have one thread each.
int count_streams(const LoadRequest& request);

/// The only stream, unless the options `split` or `streams` are set. Then a runtime that sorts each
/// batch by length, cuts it into smaller ones without their padding, and deals them to the streams.
std::unique_ptr<Runtime> split_among(Streams streams, const LoadRequest& request);

}  // namespace mlrace::worker
