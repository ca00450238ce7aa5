#pragma once

#include <optional>
#include <vector>

#include "domain/case.hpp"
#include "domain/run.hpp"
#include "support/files.hpp"

namespace mlrace {

/// The ceilings in `file`; none if it is missing or damaged, since `doctor` makes it anew.
std::vector<Ceiling> load_ceilings(const Path& file);
/// Adds `measured` to `file`, in place of earlier figures for the same hardware. Throws Error.
void save_ceilings(const std::vector<Ceiling>& measured, const Path& file);

/// That of the case's device, scaled to its threads.
std::optional<Ceiling> ceiling_for(const Case& spec, const Machine& machine,
                                   const std::vector<Ceiling>& ceilings);

/// Gives each timed result its rate and, if its precision has a ceiling, its share of the roofline.
void place_on_roofline(CaseResult& outcome, const Work& work, const Ceiling& ceiling);

/// Gives each result that decoded its share of the rate that the device's bandwidth allows.
void place_decoding_on_roofline(CaseResult& outcome, const Ceiling& ceiling);

}  // namespace mlrace
