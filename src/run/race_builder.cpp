#include "run/race_builder.hpp"

#include <algorithm>
#include <utility>

#include "domain/failure.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

// These workers share the pool with the contenders. No contender's name starts with a space.
constexpr const char* kReferenceName = " reference";
constexpr const char* kUnoptimizedName = " reference without optimizations";
constexpr const char* kShortenedReferenceName = " reference on two layers";
constexpr const char* kCheckName = " contender in fp32";

std::string identity_of(const WorkerSpec& worker) {
  Strings parts = worker.command.arguments;
  parts.insert(parts.end(), {worker.adapter, worker.mode, worker.artifact.value_or(""),
                             worker.runtime.value_or("")});
  for (const auto& [key, value] : worker.options) parts.insert(parts.end(), {key, value});
  return digest(parts);
}

}  // namespace

RaceBuilder::RaceBuilder(Race race, const Plan& plan, const PreparedModel& prepared,
                         const CaseResources& resources, const Comparator& comparator)
    : race_(std::move(race)), prepared_(prepared), resources_(resources) {
  const auto model = std::ranges::find(plan.models, race_.spec.model, &Model::name);
  has_seeded_weights_ = model != plan.models.end() && model->weights == Weights::random;

  race_.lacks_own_reference = true;
  // Among themselves, the user's own files may train and generate as they like.
  const bool all_own = std::ranges::all_of(
      plan.contenders, [](const Contender& contender) { return contender.script.has_value(); });
  if (!prepared.checkpoint || (all_own && traits_of(race_.spec.task).part == ModelPart::with_head))
    return;
  race_.reference.comparator = &comparator;
  if (!prepared.reference) return;
  race_.lacks_own_reference = false;
  reference_ = std::get_if<WorkerSpec>(&*prepared.reference);
  if (prepared.shortened && prepared.shortened->reference)
    shortened_reference_ = std::get_if<WorkerSpec>(&*prepared.shortened->reference);
  if (reference_ == nullptr)
    race_.reference.why_missing = std::get<Failure>(*prepared.reference).what();
}

void RaceBuilder::forgo_reference(const std::string& reason) {
  if (reference_ == nullptr) return;
  reference_ = nullptr;
  race_.reference.why_missing = reason;
}

void RaceBuilder::enter(const Contender& contender, const WorkerSpec& worker, const InFp32& in_fp32,
                        const std::optional<std::string>& approximation) {
  const Case spec = as_run_by(contender, race_.spec);
  race_.is_search =
      race_.is_search || (spec != race_.spec && race_.spec.precision != Precision::any);
  const bool is_reference_stack = reference_ != nullptr &&
                                  identity_of(worker) == identity_of(*reference_) &&
                                  spec.api == Api::low && spec.replicas == 1;
  const bool launches = race_.earlier == nullptr || race_.earlier->has_survived(contender.name);
  // Where the reference is streamed, one that holds all its weights may well not fit.
  const bool is_reference = is_reference_stack && spec.precision == Precision::fp32 &&
                            !reference_entered_ && launches && !is_streamed_;
  reference_entered_ = reference_entered_ || is_reference;
  if (race_.entries.empty() && !worker.graph.unoptimized.empty()) add_unoptimized(worker);
  RaceEntry& entry = race_.entries.emplace_back(
      RaceEntry{.name = contender.name,
                .stack = contender.stack,
                .runner = &runners_.emplace_back(contender.name, worker, spec, resources_),
                .may_be_reference = is_reference || race_.lacks_own_reference,
                .approximation = approximation,
                .is_built_in = !contender.script,
                .suspect = worker.suspect,
                .precision = spec.precision,
                .is_reference_stack = is_reference_stack && scales_limit_of(spec.precision)});
  const WorkerSpec* known_by = in_fp32.whole != nullptr ? in_fp32.whole : in_fp32.shortened;
  if (known_by != nullptr) entry.in_fp32.key = identity_of(*known_by);
  if (!in_fp32.needs_check) return;
  const auto check = [&](const WorkerSpec* own, const WorkerSpec* reference) {
    const bool is_worthwhile =
        own != nullptr && reference != nullptr &&
        (identity_of(*own) != identity_of(*reference) || spec.api != Api::low || spec.replicas > 1);
    return is_worthwhile ? runner(kCheckName, *own, Precision::fp32, spec.api) : nullptr;
  };
  entry.in_fp32.is_too_large = is_streamed_ && known_by == nullptr && !is_reference_stack &&
                               race_.spec.precision != Precision::fp32;
  entry.in_fp32.whole = check(in_fp32.whole, reference_);
  entry.in_fp32.shortened = check(in_fp32.shortened, shortened_reference_);
}

// Trained weights that lose much to a quantizer have lost quality, whoever else loses it too.
bool RaceBuilder::scales_limit_of(const Precision& precision) const {
  return has_seeded_weights_ || !quantized_bits(precision);
}

const Race& RaceBuilder::build() {
  race_.reference.inputs = resources_.inputs;
  if (race_.entries.empty()) return race_;
  if (shortened_reference_ != nullptr)
    race_.shortened_reference = reference_for(*prepared_.shortened, kShortenedReferenceName, false);
  if (reference_ == nullptr) return race_;

  race_.reference = reference_for(prepared_, kReferenceName, is_streamed_);
  if (reference_entered_) race_.reference.runner = nullptr;
  race_.graders_reference = race_.reference.runner;
  return race_;
}

Reference RaceBuilder::reference_for(const PreparedModel& model, const std::string& name,
                                     bool is_streamed) {
  const WorkerSpec& worker = &model == &prepared_ ? *reference_ : *shortened_reference_;
  const auto kept = [=, this, &model](const Precision& precision, const WorkerSpec& own) {
    const std::string suffix = precision == Precision::fp32 ? "" : " in " + precision.name();
    return &references_.emplace_back(name + suffix, own, case_in(precision, Api::low), resources_,
                                     *model.references);
  };
  WorkerSpec wide = worker;
  if (is_streamed) wide.options["weights"] = "streamed";

  return {.runner = kept(Precision::fp32, wide),
          .exact_runner = kept(Precision::fp64, wide),
          .inputs = resources_.inputs,
          .comparator = race_.reference.comparator,
          .runner_in = [=, this, &worker](const Precision& precision) -> Runner* {
            return scales_limit_of(precision) ? kept(precision, worker) : nullptr;
          },
          .runs_first = is_streamed,
          .on_own_outputs =
              [=, &worker](const Precision& precision, const OutputFiles& files) {
                kept(precision, worker)->adopt(files);
              }};
}

// The first contender is a graph file's reference.
void RaceBuilder::add_unoptimized(const WorkerSpec& worker) {
  WorkerSpec unoptimized = worker;
  for (const auto& [key, value] : worker.graph.unoptimized) unoptimized.options[key] = value;
  race_.reference.exact_runner =
      runner(kUnoptimizedName, unoptimized, race_.spec.precision, Api::low);
  race_.reference.exact_is_unoptimized = true;
}

Runner* RaceBuilder::runner(const std::string& name, const WorkerSpec& worker,
                            const Precision& precision, Api api) {
  return &runners_.emplace_back(name, worker, case_in(precision, api), resources_);
}

Case RaceBuilder::case_in(const Precision& precision, Api api) const {
  Case spec = race_.spec;
  spec.precision = precision;
  spec.api = api;
  spec.replicas = 1;
  return spec;
}

}  // namespace mlrace
