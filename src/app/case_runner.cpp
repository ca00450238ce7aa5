#include "app/case_runner.hpp"

#include <algorithm>
#include <numeric>

#include "app/lineup.hpp"
#include "app/scaling.hpp"
#include "domain/failure.hpp"
#include "provision/objection.hpp"
#include "provision/scratch.hpp"

namespace mlrace {
namespace {

std::int64_t tokens_of(const Case& spec) { return std::int64_t{spec.batch} * spec.seq.value_or(1); }

std::optional<std::string> approximation_of(const Stack& stack, const Field& field) {
  if (!field.checkpoint) return std::nullopt;
  const auto found = stack.approximations.find(field.checkpoint->signature.model_type);
  if (found == stack.approximations.end()) return std::nullopt;
  return found->second;
}

}  // namespace

CaseRunner::CaseRunner(const Workshop& workshop, const Topology& topology)
    : workshop_(workshop),
      topology_(topology),
      pool_(workshop.host_memory, workshop.plan.timeout, workshop.progress) {}

CaseResult CaseRunner::run(const Case& spec, const Field& field, const Strings& left_out,
                           const Clock& clock, Listener& listener) {
  const Plan& plan = workshop_.plan;
  keep_workers_if_they_suit(spec);
  const Scratch scratch(workshop_.paths.scratch);
  Venue venue{pool_, topology_.cpus_for(spec.threads), std::nullopt, scratch.folder()};
  Race race{spec, plan.rules, {}, {}, pool_.memory_limit(), plan.seed};
  race.cases = plan.cases.size();
  if (spec.on_gpu()) {
    venue.cards = std::span(topology_.cards)
                      .subspan(spec.gpu_index(), static_cast<std::size_t>(spec.replicas));
    race.card_memory = venue.cards.front().memory().free;
  }
  Lineup lineup(race, plan, field, venue);
  Case in_fp32 = spec;
  in_fp32.precision = "fp32";
  if (field.checkpoint) {
    if (const auto failure =
            oversize(field.checkpoint->signature, in_fp32, workshop_.room_for(spec))) {
      lineup.forgo_reference(failure->what());
    }
  }

  std::vector<Result> results;
  for (std::size_t index = 0; index < plan.contenders.size(); ++index) {
    const Contender& contender = plan.contenders[index];
    if (contains(left_out, contender.name)) continue;
    if (const auto failure = obstacle(index, spec, field)) {
      results.push_back(failed_result(contender, failure->status(), failure->what()));
    } else {
      const bool needs_check = spec.precision != "fp32" && !contender.script &&
                               !checked_.contains({spec.model, spec.task, contender.name});
      lineup.enter(contender, std::get<WorkerSpec>(field.worker(spec, index)),
                   needs_check ? std::get_if<WorkerSpec>(&field.worker(in_fp32, index)) : nullptr,
                   approximation_of(workshop_.catalogue.stack(contender.stack), field));
    }
  }
  if (field.checkpoint && results.size() + left_out.size() < plan.contenders.size()) {
    venue.inputs = scratch.folder() / "inputs.safetensors";
    write_inputs(field.checkpoint->signature.recipe, spec, *venue.inputs);
  }

  CaseResult outcome = run_race(lineup.close_entries(), clock, listener);
  // Such a failure is the disk's, and must not be stored as the contender's.
  if (std::ranges::any_of(outcome.results, is_failure, &Result::status) && scratch.is_disk_full()) {
    throw Error("the disk that holds {} is full; free some space", scratch.folder().string());
  }
  for (const Result& result : outcome.results) {
    if (result.status == Status::ok && result.agreement.state != AgreementState::unchecked &&
        !result.agreement.note) {
      checked_.emplace(spec.model, spec.task, result.name);
    }
  }
  if (spec.replicas > 1 && outcome.complete) add_scaling(outcome, race, field, venue, clock);
  outcome.results.insert(outcome.results.end(), results.begin(), results.end());
  std::ranges::sort(outcome.results, {}, [&](const Result& result) {
    return std::ranges::find(plan.contenders, result.name, &Contender::name);
  });
  return outcome;
}

void CaseRunner::add_scaling(CaseResult& outcome, const Race& race, const Field& field,
                             const Venue& venue, const Clock& clock) const {
  const auto& contenders = workshop_.plan.contenders;
  try {
    for (Result& result : outcome.results) {
      if (result.status != Status::ok) continue;
      workshop_.progress.detail(fmt::format("racing {} against one replica", result.name));
      const auto contender = std::ranges::find(contenders, result.name, &Contender::name);
      const Provided& worker =
          field.worker(race.spec, static_cast<std::size_t>(contender - contenders.begin()));
      result.scaling_efficiency =
          measure_scaling(race, *contender, std::get<WorkerSpec>(worker), venue, clock);
    }
  } catch (const Interrupted&) {
    outcome.complete = false;
  }
}

std::optional<Failure> CaseRunner::obstacle(std::size_t contender, const Case& spec,
                                            const Field& field) const {
  // What mlrace holds for each value of the inputs. Any model takes many times as much.
  constexpr double kBytesAValue = 16;
  const Signature* model = field.checkpoint ? &field.checkpoint->signature : nullptr;
  if (model != nullptr) {
    if (auto failure = overflow(*model, spec)) return failure;
  }
  const Stack& stack = workshop_.catalogue.stack(workshop_.plan.contenders[contender].stack);
  if (auto failure = objection(stack, model, spec, workshop_.plan)) return failure;
  if (const auto* failure = std::get_if<Failure>(&field.worker(spec, contender))) return *failure;
  if (model != nullptr && stack.needs) {
    if (auto failure = oversize(*model, spec, workshop_.room_for(spec))) return failure;
  }
  if (model != nullptr && count_input_values(model->recipe, spec) * kBytesAValue >
                              static_cast<double>(pool_.memory_limit()) / 8) {
    return Failure(Status::out_of_memory, "inputs this large cannot fit in the memory limit of {}",
                   format_bytes(pool_.memory_limit()));
  }
  return std::nullopt;
}

// No framework gives back all that it took of a card, so there every case starts afresh.
void CaseRunner::keep_workers_if_they_suit(const Case& spec) {
  if (!differ_only_in_shape(std::exchange(previous_, spec), spec) || spec.on_gpu()) pool_.end_all();
}

std::vector<std::size_t> racing_order(const std::vector<Case>& cases) {
  std::vector<std::size_t> order(cases.size());
  std::iota(order.begin(), order.end(), 0);
  for (auto first = order.begin(); first != order.end();) {
    const auto last = std::find_if(first, order.end(), [&](std::size_t position) {
      return !differ_only_in_shape(cases[*first], cases[position]);
    });
    std::ranges::stable_sort(first, last, {}, [&](std::size_t position) {
      return std::pair(tokens_of(cases[position]), cases[position].seq);
    });
    first = last;
  }
  return order;
}

}  // namespace mlrace
