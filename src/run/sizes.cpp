#include "run/sizes.hpp"

#include "tasks/table.hpp"

namespace mlrace {
namespace {

constexpr double kBitsAByte = 8;

// Most frameworks keep the cache in the type that they compute in.
double usual_cache_bits(const Precision& precision) {
  return precision == Precision::bf16 || precision == Precision::fp16 ? 16 : 32;
}

}  // namespace

void add_sizes(Result& result, const WorkerSpec& worker, const Signature& model, const Case& spec) {
  if (result.effective.empty()) return;
  if (worker.export_bytes) {
    result.file_mib = to_mib(*worker.export_bytes);
    result.effective.emplace(setting::kWeightBytes.name,
                             static_cast<std::int64_t>(*worker.export_bytes));
  }
  const bool decodes = traits_of(spec.task).takes_prompt;
  const DecoderSize decoder = model.decoder.value_or(DecoderSize());
  const double parameters = decodes ? decoder.parameters : model.parameters;
  const auto bytes = setting_of(result.effective, setting::kWeightBytes);
  if (bytes && parameters > 0)
    result.bits_per_weight = kBitsAByte * static_cast<double>(*bytes) / parameters;

  if (!decodes || decoder.cache_values == 0) return;
  const auto told = setting_of(result.effective, setting::kCacheBits);
  const double bits = told ? static_cast<double>(*told) : usual_cache_bits(spec.precision);
  const double tokens =
      static_cast<double>(spec.batch) * (spec.seq.value_or(0) + spec.new_tokens.value_or(0));
  result.cache_mib = tokens * decoder.cache_values * bits / kBitsAByte / static_cast<double>(kMiB);
}

}  // namespace mlrace
