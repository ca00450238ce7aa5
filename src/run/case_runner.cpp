#include "run/case_runner.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "analysis/frontier.hpp"
#include "domain/failure.hpp"
#include "machine/yardstick.hpp"
#include "models/footprint.hpp"
#include "provision/scratch.hpp"
#include "run/race_builder.hpp"
#include "run/scaling.hpp"
#include "tasks/inputs.hpp"
#include "tasks/limits.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

std::optional<std::string> approximation_of(const Stack& stack, const PreparedModel& prepared,
                                            const Case& spec) {
  if (!prepared.checkpoint) return std::nullopt;
  for (const std::string& key :
       {spec.device.type.name(), prepared.checkpoint->signature.model_type}) {
    if (stack.approximations.contains(key)) return stack.approximations.at(key);
  }
  return std::nullopt;
}

}  // namespace

CaseRunner::CaseRunner(const SetupContext& setup, const Topology& topology, WorkerPool& pool)
    : setup_(setup), topology_(topology), pool_(pool), pythons_(setup) {}

CaseResult CaseRunner::run(const CaseOrder& order, const PreparedModel& prepared,
                           const Clock& clock, Listener& listener) {
  keep_workers_if_they_suit(order.spec);
  const Entries entries = entries_of(order, prepared);
  CaseRace race{.context = {order.spec, prepared.checkpoint, setup_, pythons_, prepared.grading},
                .rules = order.rules,
                .absent = entries.absent,
                .earlier = order.earlier,
                .topology = topology_,
                .clock = clock,
                .listener = listener};
  for (const std::size_t index : entries.entrants) {
    race.entrants.push_back(
        {setup_.plan.contenders[index], std::get<WorkerSpec>(prepared.worker(order.spec, index))});
  }
  CaseResult outcome = prepared.workload(order.spec).race(race, [&] {
    return run_workers(race, entries, prepared);
  });
  std::ranges::sort(outcome.results, {}, [&](const Result& result) {
    return std::ranges::find(setup_.plan.contenders, result.name, &Contender::name);
  });
  return outcome;
}

void CaseRunner::compile_ahead(const CaseResult& outcome, std::span<const Case> later,
                               const Rules& rules, const PreparedModel& prepared) {
  // On a GPU, the compilers pick their kernels by timing them.
  if (outcome.spec.on_gpu() || !prepared.workload(outcome.spec).follows_recipe() ||
      rules.protocol == Protocol::classic || !prepared.checkpoint)
    return;

  const auto& contenders = setup_.plan.contenders;
  std::vector<Precompiler::Job> jobs;
  for (const Result& result : outcome.results) {
    if (!Precompiler::is_worthwhile(result)) continue;
    const auto contender = std::ranges::find(contenders, result.name, &Contender::name);
    const auto index = static_cast<std::size_t>(contender - contenders.begin());
    for (const Case& spec : later) {
      if (why_skipped(index, spec, prepared)) continue;
      jobs.push_back({result.name, as_run_by(*contender, spec),
                      &std::get<WorkerSpec>(prepared.worker(spec, index))});
    }
  }
  if (jobs.empty()) return;

  const Scratch scratch(setup_.paths.scratch);
  precompiler_.run(
      std::move(jobs), prepared.checkpoint->signature.recipe,
      {pool_, topology_.cpus_for(outcome.spec.threads), std::nullopt, scratch.folder()},
      start_limits(outcome.spec, rules, prepared), setup_.progress);
}

CaseResult CaseRunner::run_workers(const CaseRace& order, const Entries& entries,
                                   const PreparedModel& prepared) {
  const Plan& plan = setup_.plan;
  const Case& spec = order.context.spec;
  const Scratch scratch(setup_.paths.scratch);
  StartQueue starts(pool_, start_limits(spec, order.rules, prepared), setup_.progress);
  CaseResources resources{pool_, topology_.cpus_for(spec.threads), std::nullopt, scratch.folder()};
  resources.starts = &starts;
  Race race{spec, order.rules, {}, {}, pool_.memory_limit(), plan.seed};
  race.cases = plan.cases.size();
  race.earlier = order.earlier;
  if (spec.on_gpu()) {
    resources.cards = std::span(topology_.cards)
                          .subspan(spec.gpu_index(), static_cast<std::size_t>(spec.replicas));
    const Card& card = resources.cards.front();
    race.gpu_memory = card.memory().free + held_by(pool_.processes(), card);
  } else {
    race.yardstick = [this, yardstick = std::make_shared<Yardstick>(resources.cpus)] {
      pool_.pause_running();
      return yardstick->measure();
    };
  }
  const auto work = prepared.workload(spec).start_case(order.context, resources);
  work->add_grader(race);
  RaceBuilder builder(race, plan, prepared, resources, work->comparator());
  fit_reference_to_memory(builder, prepared, spec);
  std::vector<Result> results = entries.absent;
  std::optional<Failure> lacks_inputs;
  if (!order.entrants.empty()) lacks_inputs = work->write_inputs(order.entrants.front().worker);
  for (const std::size_t index : entries.entrants) {
    const Contender& contender = plan.contenders[index];
    if (lacks_inputs) {
      results.push_back(failed_result(contender, lacks_inputs->status(), lacks_inputs->what()));
      continue;
    }
    enter(builder, index, prepared, spec);
  }

  CaseResult outcome = run_race(builder.build(), order.clock, order.listener);
  // Such a failure is the disk's, and must not be stored as the contender's.
  if (std::ranges::any_of(outcome.results, is_failure, &Result::status) && scratch.is_disk_full()) {
    throw Error("the disk that holds {} is full; free some space", scratch.folder().string());
  }
  note_checked(spec, outcome);
  if (spec.replicas > 1 && outcome.complete)
    add_scaling(outcome, race, prepared, resources, order.clock);
  outcome.results.insert(outcome.results.end(), results.begin(), results.end());
  add_details(outcome, prepared, *work);
  return outcome;
}

void CaseRunner::fit_reference_to_memory(RaceBuilder& builder, const PreparedModel& prepared,
                                         const Case& spec) const {
  if (!prepared.checkpoint) return;
  const Signature& model = prepared.checkpoint->signature;
  const Bytes room = setup_.room_for(spec);
  Case in_fp32 = spec;
  in_fp32.precision = Precision::fp32;

  if (traits_of(spec.task).trains_all_weights ||
      prepared.checkpoint->reference_stack != Catalogue::kReference) {
    if (const auto failure = why_too_large(model, in_fp32, room))
      builder.forgo_reference(failure->what());
    return;
  }
  // While they are widened, the weights of a checkpoint in bf16 are in memory too.
  const Bytes expected = estimate_footprint({1.5 * model.parameters}, in_fp32).expected;
  if (expected > room) builder.stream_reference();
}

void CaseRunner::enter(RaceBuilder& builder, std::size_t index, const PreparedModel& prepared,
                       const Case& spec) const {
  const Contender& contender = setup_.plan.contenders[index];
  Case in_fp32 = spec;
  in_fp32.precision = Precision::fp32;
  const auto worker_in = [&](const PreparedModel* model) -> const WorkerSpec* {
    if (model == nullptr || !model->workers.contains(model->kind_of(in_fp32))) return nullptr;
    return std::get_if<WorkerSpec>(&model->worker(in_fp32, index));
  };
  RaceBuilder::InFp32 forms;
  if (spec.precision != Precision::fp32 && !contender.script && !contender.graph) {
    forms = {worker_in(&prepared), worker_in(prepared.shortened.get()),
             as_run_by(contender, spec).precision != Precision::fp32 &&
                 !checked_.contains({spec.model, spec.task, contender.name})};
  } else if (spec.precision == Precision::fp32 && builder.is_streamed()) {
    // A search's candidates in fp32 would be the check, but they do not fit.
    forms = {nullptr, worker_in(prepared.shortened.get()), true};
  }
  builder.enter(contender, std::get<WorkerSpec>(prepared.worker(spec, index)), forms,
                approximation_of(setup_.catalogue.stack(contender.stack), prepared, spec));
}

// All that is known of the case besides what its race has measured.
void CaseRunner::add_details(CaseResult& outcome, const PreparedModel& prepared, WorkerCase& work) {
  const Plan& plan = setup_.plan;
  for (Result& result : outcome.results) {
    const auto contender = std::ranges::find(plan.contenders, result.name, &Contender::name);
    const Case spec = as_run_by(*contender, outcome.spec);
    result.entered_in = result.entered_in.value_or(spec.precision);
    precompiler_.amend(result, spec);
    const auto* worker = std::get_if<WorkerSpec>(&prepared.worker(
        outcome.spec, static_cast<std::size_t>(contender - plan.contenders.begin())));
    if (prepared.checkpoint && worker != nullptr && !contender->script && !result.effective.empty())
      work.add_sizes(result, *worker, prepared.checkpoint->signature, spec);
  }
  if (outcome.spec.precision == Precision::any) outcome.frontier = frontier_of(outcome);
  if (prepared.checkpoint) work.add_details(outcome, prepared.checkpoint->signature);
}

CaseRunner::Entries CaseRunner::entries_of(const CaseOrder& order,
                                           const PreparedModel& prepared) const {
  Entries entries;
  for (std::size_t index = 0; index < setup_.plan.contenders.size(); ++index) {
    const Contender& contender = setup_.plan.contenders[index];
    if (contains(order.left_out, contender.name)) continue;
    const auto failure = why_skipped(index, order.spec, prepared);
    if (order.earlier != nullptr && !order.earlier->has_ranked(contender.name)) {
      entries.absent.push_back(order.earlier->outcome.result_of(contender.name));
    } else if (!failure) {
      entries.entrants.push_back(index);
    } else if (order.earlier == nullptr) {
      entries.absent.push_back(failed_result(contender, failure->status(), failure->what()));
    } else {
      throw Error("{} cannot race now: {}; mend that", contender.name, failure->what());
    }
  }
  return entries;
}

StartQueue::Limits CaseRunner::start_limits(const Case& spec, const Rules& rules,
                                            const PreparedModel& prepared) const {
  StartQueue::Limits limits{static_cast<std::size_t>(rules.overlap.value_or(spec.threads))};
  // Without the driver's list, a worker's GPU memory is known only by how much fuller the card
  // gets.
  if (spec.on_gpu() && !driver_lists_workers_) limits.at_once = 1;
  if (prepared.checkpoint) {
    // A framework, and the weights twice over while they are converted.
    limits.memory_each = kGiB + 2 * state_bytes(prepared.checkpoint->signature.parameters, spec);
  }
  return limits;
}

void CaseRunner::note_checked(const Case& spec, const CaseResult& outcome) {
  for (const Result& result : outcome.results) {
    driver_lists_workers_ = driver_lists_workers_ || result.card.peak_device_mib;
    if (result.status == Status::ok && result.agreement.state != AgreementState::unchecked &&
        !result.agreement.note) {
      checked_.emplace(spec.model, spec.task, result.name);
    }
  }
}

void CaseRunner::add_scaling(CaseResult& outcome, const Race& race, const PreparedModel& prepared,
                             const CaseResources& resources, const Clock& clock) const {
  const auto& contenders = setup_.plan.contenders;
  try {
    for (Result& result : outcome.results) {
      if (result.status != Status::ok || result.scaling_efficiency.value) continue;
      setup_.progress.detail(fmt::format("racing {} against one replica", result.name));
      const auto contender = std::ranges::find(contenders, result.name, &Contender::name);
      const WorkerOrFailure& worker =
          prepared.worker(race.spec, static_cast<std::size_t>(contender - contenders.begin()));
      result.scaling_efficiency =
          measure_scaling(race, *contender, std::get<WorkerSpec>(worker), resources, clock);
    }
  } catch (const Interrupted&) {
    outcome.complete = false;
  }
}

std::optional<Failure> CaseRunner::why_skipped(std::size_t contender, const Case& planned,
                                               const PreparedModel& prepared) const {
  const Case spec = as_run_by(setup_.plan.contenders[contender], planned);
  // What mlrace holds for each value of the inputs. Any model takes many times as much.
  constexpr double kBytesAValue = 16;
  const Signature* model = prepared.checkpoint ? &prepared.checkpoint->signature : nullptr;
  if (model != nullptr) {
    if (auto failure = why_too_long(*model, spec)) return failure;
  }
  const Stack& stack = setup_.catalogue.stack(setup_.plan.contenders[contender].stack);
  if (auto failure = why_unsupported(stack, model, spec, setup_.plan)) return failure;
  if (const auto* failure = std::get_if<Failure>(&prepared.worker(planned, contender)))
    return *failure;
  if (model != nullptr && stack.needs) {
    if (auto failure = why_too_large(*model, spec, setup_.room_for(spec))) return failure;
  }
  if (model != nullptr && count_input_values(model->recipe, spec) * kBytesAValue >
                              static_cast<double>(pool_.memory_limit()) / 8) {
    return Failure(Status::out_of_memory, "inputs this large cannot fit in the memory limit of {}",
                   format_bytes(pool_.memory_limit()));
  }
  return std::nullopt;
}

// Without the driver's list, what a worker has kept of the card is not known.
void CaseRunner::keep_workers_if_they_suit(const Case& spec) {
  if (!differ_only_in_shape(previous_.value_or(spec), spec) ||
      (spec.on_gpu() && !driver_lists_workers_))
    pool_.end_all();
  previous_ = spec;
}

std::vector<std::size_t> racing_order(const std::vector<Case>& cases) {
  std::vector<std::size_t> order(cases.size());
  std::iota(order.begin(), order.end(), 0);
  for (auto first = order.begin(); first != order.end();) {
    const auto last = std::find_if(first, order.end(), [&](std::size_t position) {
      return !differ_only_in_shape(cases[*first], cases[position]);
    });
    std::ranges::stable_sort(first, last, {}, [&](std::size_t position) {
      return std::pair(cases[position].tokens(), cases[position].seq);
    });
    first = last;
  }
  return order;
}

}  // namespace mlrace
