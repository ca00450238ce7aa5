#include "analysis/roofline.hpp"

#include <algorithm>

#include "domain/case.hpp"
#include "domain/describe.hpp"
#include "domain/json.hpp"
#include "domain/precision.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

// Nothing beats a true ceiling, beyond what turbo adds on few threads and the noise.
constexpr double kMostShare = 1.1;

// The roofline model of Williams, Waterman and Patterson (2009). What fits in the cache may stay
// there from step to step. Empty for a precision whose rate is not known.
Figure least_seconds(const Work& work, const Ceiling& ceiling, const Precision& precision) {
  double rate = precision == Precision::fp32 ? ceiling.flop_per_s : 0;
  for (const auto& [type, own] : ceiling.reduced_flop_per_s) {
    if (precision.name().ends_with(type)) rate = own;  // A mixed one too.
  }
  if (rate <= 0) return std::nullopt;
  const double bytes = work.bytes * bytes_per_weight(precision) / bytes_per_weight(Precision::fp32);
  const double from_memory = bytes - static_cast<double>(ceiling.cache_bytes);
  return std::max(work.flops / rate, from_memory / ceiling.bytes_per_s);
}

}  // namespace

std::vector<Ceiling> load_ceilings(const Path& file) {
  try {
    return parse_json(read_text_file(file)).get<std::vector<Ceiling>>();
  } catch (const std::exception&) {
    return {};
  }
}

// A home folder may be shared by several machines.
void save_ceilings(const std::vector<Ceiling>& measured, const Path& file) {
  std::vector<Ceiling> ceilings = load_ceilings(file);
  for (const Ceiling& ceiling : measured) {
    std::erase_if(ceilings, [&](const Ceiling& earlier) {
      return earlier.hardware == ceiling.hardware && earlier.cores == ceiling.cores;
    });
    ceilings.push_back(ceiling);
  }
  make_folder(file.parent_path());
  write_file(file, dump_json(ceilings, 2));
}

std::optional<Ceiling> ceiling_for(const Case& spec, const Machine& machine,
                                   const std::vector<Ceiling>& ceilings) {
  const std::string hardware = spec.on_gpu() ? gpu_name(machine, spec) : machine.cpu;
  const int cores = spec.on_gpu() ? 0 : machine.cores;
  for (Ceiling ceiling : ceilings) {
    if (ceiling.hardware != hardware || ceiling.cores != cores) continue;
    if (ceiling.flop_per_s <= 0 || ceiling.bytes_per_s <= 0) continue;
    const double share = spec.threads < cores ? static_cast<double>(spec.threads) / cores : 1;
    ceiling.flop_per_s *= share;
    for (auto& [type, rate] : ceiling.reduced_flop_per_s) rate *= share;
    return ceiling;
  }
  return std::nullopt;
}

void place_on_roofline(CaseResult& outcome, const Work& work, const Ceiling& ceiling) {
  outcome.work = work;
  for (Result& result : outcome.results) {
    const Seconds step = Milliseconds(result.latency_ms.median.value_or(0));
    if (step <= Seconds(0)) continue;
    result.roofline.flop_per_s = work.flops / step.count();
    const Precision precision = result.precision().value_or(outcome.precision_of(result));
    if (const Figure least = least_seconds(work, ceiling, precision))
      result.roofline.roofline_share = *least / step.count();
  }
  const auto beats_it = [](const Result& result) {
    return result.roofline.roofline_share > kMostShare;
  };
  if (std::ranges::none_of(outcome.results, beats_it)) return;
  for (Result& result : outcome.results) result.roofline.roofline_share.reset();
  outcome.verdict.caveats.emplace_back(
      "No share of the roofline is given, since a contender beat the measured ceilings; run mlrace "
      "doctor when the machine is quiet.");
}

// Each step of decoding reads the cache so far, and every weight but a table of tokens, once for
// the whole batch.
void place_decoding_on_roofline(CaseResult& outcome, const Ceiling& ceiling) {
  const Case& spec = outcome.spec;
  const double new_tokens = spec.new_tokens.value_or(1);
  const double mean_fullness = 1 - new_tokens / 2 / (spec.seq.value_or(0) + new_tokens);
  for (Result& result : outcome.results) {
    const auto weights = setting_of(result.effective, setting::kWeightBytes);
    const auto table = setting_of(result.effective, setting::kLookupBytes);
    if (!result.generated.decode_tokens_per_s || !weights || !table) continue;
    const double bytes =
        static_cast<double>(*weights - *table) +
        mean_fullness * result.generated.cache_mib.value_or(0) * static_cast<double>(kMiB);
    const double share =
        *result.generated.decode_tokens_per_s / spec.batch * bytes / ceiling.bytes_per_s;
    // A model that fits in the processor's cache is not bound by the memory's bandwidth.
    if (bytes > static_cast<double>(ceiling.cache_bytes) && share <= kMostShare)
      result.roofline.roofline_share = share;
  }
}

}  // namespace mlrace
