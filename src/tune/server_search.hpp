#pragma once

#include "formats/manifest.hpp"
#include "tune/stages.hpp"

namespace mlrace {

/// Throws InputError unless the --slo of `options` suits a bundle's server.
void check_slo(const Options& options);

/// Races copies of `bundle` that differ in threads, streams and the batch's limit, each for its
/// highest rate of `texts` within the --slo of `options`. Returns the manifest of the best, or the
/// bundle's own if none holds any rate. The copies are made beside it.
Manifest search_server_settings(const Path& bundle, const Strings& texts, const Options& options,
                                const Stages::Setting& setting, Tuning& tuning);

}  // namespace mlrace
