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
#include "quality/batch_outputs.hpp"
#include "quality/proof.hpp"
#include "run/input_trial.hpp"
#include "run/race_builder.hpp"
#include "run/scaling.hpp"
#include "run/served_case.hpp"
#include "run/sizes.hpp"
#include "tasks/inputs.hpp"
#include "tasks/limits.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

// The rise in perplexity that is accepted unless the user sets a limit.
constexpr double kUsualRise = 0.05;

std::optional<std::string> approximation_of(const Stack& stack, const PreparedModel& prepared,
                                            const Case& spec) {
  if (!prepared.checkpoint) return std::nullopt;
  for (const std::string& key :
       {spec.device.type.name(), prepared.checkpoint->signature.model_type}) {
    if (stack.approximations.contains(key)) return stack.approximations.at(key);
  }
  return std::nullopt;
}

// What the case leaves out of the model and of the user's texts.
void note_scope(CaseResult& outcome, const Signature& model, const Plan& plan) {
  const TaskTraits& task = traits_of(outcome.spec.task);
  // A graph file, or a model that describes its own inputs, runs as it is.
  const bool has_backbone = !model.graph && model.recipe.described.empty();
  outcome.backbone_only = has_backbone && !task.uses_head && !task.runs_whole;
  if (plan.texts.empty()) return;
  outcome.texts = {
      std::min(static_cast<std::size_t>(outcome.spec.batch), model.recipe.texts.size()),
      plan.texts.size()};
}

}  // namespace

CaseRunner::CaseRunner(const SetupContext& setup, const Topology& topology, WorkerPool& pool)
    : setup_(setup), topology_(topology), pool_(pool), pythons_(setup) {}

CaseResult CaseRunner::run(const CaseOrder& order, const PreparedModel& prepared,
                           const Clock& clock, Listener& listener) {
  keep_workers_if_they_suit(order.spec);
  CaseResult outcome = order.spec.has_load() ? run_servers(order, prepared, clock, listener)
                                             : run_workers(order, prepared, clock, listener);
  std::ranges::sort(outcome.results, {}, [&](const Result& result) {
    return std::ranges::find(setup_.plan.contenders, result.name, &Contender::name);
  });
  return outcome;
}

void CaseRunner::compile_ahead(const CaseResult& outcome, std::span<const Case> later,
                               const Rules& rules, const PreparedModel& prepared) {
  // On a GPU, the compilers pick their kernels by timing them.
  if (outcome.spec.on_gpu() || outcome.data || rules.protocol == Protocol::classic ||
      !prepared.checkpoint)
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
      start_limits({outcome.spec, rules}, prepared), setup_.progress);
}

CaseResult CaseRunner::run_servers(const CaseOrder& order, const PreparedModel& prepared,
                                   const Clock& clock, Listener& listener) {
  const auto [entrants, absent] = field_of(order, prepared);
  CaseResult outcome = run_served_case({order.spec, order.rules, entrants, clock, order.earlier},
                                       prepared, setup_, topology_, pythons_, listener);
  outcome.results.insert(outcome.results.end(), absent.begin(), absent.end());
  return outcome;
}

CaseResult CaseRunner::run_workers(const CaseOrder& order, const PreparedModel& prepared,
                                   const Clock& clock, Listener& listener) {
  const Plan& plan = setup_.plan;
  const Case& spec = order.spec;
  const Scratch scratch(setup_.paths.scratch);
  StartQueue starts(pool_, start_limits(order, prepared), setup_.progress);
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
  const Exam exam = set_exam(prepared, spec, scratch.folder());
  if (exam.data) {
    resources.pass_for = std::bind_front(&CaseData::pass_for, exam.data.get());
    race.grader = exam.grader.get();
    race.batches = exam.data->use().batches;
  }
  if (exam.passage_grader) {
    race.grader = exam.passage_grader.get();
    if (!race.rules.max_error) race.rules.max_drop = race.rules.max_drop.value_or(kUsualRise);
  }
  RaceBuilder builder(race, plan, prepared, resources);
  if (exam.data) builder.compare_by(pass_comparator(exam.data->encoded().head));
  fit_reference_to_memory(builder, prepared, spec);

  auto [entrants, results] = field_of(order, prepared);
  std::optional<Failure> lacks_inputs;
  if (prepared.checkpoint && !entrants.empty() && !exam.data) {
    resources.inputs = scratch.folder() / "inputs.safetensors";
    lacks_inputs = provide_inputs(prepared.checkpoint->signature.recipe, spec,
                                  std::get<WorkerSpec>(prepared.worker(spec, entrants.front())),
                                  resources, setup_.progress);
  }
  for (const std::size_t index : entrants) {
    const Contender& contender = plan.contenders[index];
    if (lacks_inputs) {
      results.push_back(failed_result(contender, lacks_inputs->status(), lacks_inputs->what()));
      continue;
    }
    enter(builder, index, prepared, spec);
  }

  CaseResult outcome = run_race(builder.build(), clock, listener);
  // Such a failure is the disk's, and must not be stored as the contender's.
  if (std::ranges::any_of(outcome.results, is_failure, &Result::status) && scratch.is_disk_full()) {
    throw Error("the disk that holds {} is full; free some space", scratch.folder().string());
  }
  note_checked(spec, outcome);
  if (spec.replicas > 1 && outcome.complete) add_scaling(outcome, race, prepared, resources, clock);
  outcome.results.insert(outcome.results.end(), results.begin(), results.end());
  add_details(outcome, prepared, exam, resources);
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
void CaseRunner::add_details(CaseResult& outcome, const PreparedModel& prepared, const Exam& exam,
                             const CaseResources& resources) {
  const Plan& plan = setup_.plan;
  for (Result& result : outcome.results) {
    const auto contender = std::ranges::find(plan.contenders, result.name, &Contender::name);
    const Case spec = as_run_by(*contender, outcome.spec);
    result.entered_in = result.entered_in.value_or(spec.precision);
    precompiler_.amend(result, spec);
    const auto* worker = std::get_if<WorkerSpec>(&prepared.worker(
        outcome.spec, static_cast<std::size_t>(contender - plan.contenders.begin())));
    if (prepared.checkpoint && worker != nullptr && !contender->script)
      add_sizes(result, *worker, prepared.checkpoint->signature, spec);
  }
  if (outcome.spec.precision == Precision::any) outcome.frontier = frontier_of(outcome);
  if (exam.data) outcome.data = exam.data->use();
  if (!prepared.checkpoint) return;
  note_scope(outcome, prepared.checkpoint->signature, plan);
  if (!exam.passage_grader || !resources.inputs) return;
  outcome.passage = prepared.passage->use;
  if (!outcome.complete) return;
  try {
    pool_.pause_running();
    exam.passage_grader->add_samples(
        outcome, *resources.inputs, [&](const std::vector<Tokens>& tokens) {
          return continuations_of(tokens, *prepared.checkpoint, prepared.passage->python, setup_,
                                  pythons_);
        });
  } catch (const Error& error) {
    setup_.progress.note(fmt::format("No samples: {}", error.what()));
  }
}

CaseRunner::Exam CaseRunner::set_exam(const PreparedModel& prepared, const Case& spec,
                                      const Path& scratch) {
  const std::size_t lossy = setup_.plan.lossy_contenders(spec);
  const std::size_t candidates = std::max<std::size_t>(1, prepared.candidates.value_or(lossy));
  if (traits_of(spec.task).takes_prompt && prepared.passage && prepared.grades)
    return {.passage_grader = std::make_unique<PassageGrader>(*prepared.passage, spec, candidates,
                                                              setup_.progress)};
  if (!traits_of(spec.task).runs_whole) return {};
  const auto found = prepared.data.find(spec.seq);
  if (found == prepared.data.end() || !prepared.checkpoint) return {};
  const EncodedData& encoded = *found->second;
  const Checkpoint& checkpoint = *prepared.checkpoint;
  auto data = std::make_unique<CaseData>(encoded, spec, checkpoint.signature,
                                         CaseData::Sample{setup_.plan.seed, prepared.most_batches},
                                         scratch);
  if (!prepared.grades) return {std::move(data)};
  const auto& limit = setup_.plan.rules.max_drop;
  if (limit && !prepared.candidates && lossy > 0) {
    if (const auto lack = why_too_few(encoded.judged, candidates, *limit))
      setup_.progress.note(*lack);
  }
  auto grader = std::make_unique<DataGrader>(
      *data, (*prepared.data_grades)[describe_shape(spec)], spec, candidates,
      encoded.detokenizer(checkpoint, setup_, pythons_), scratch, setup_.progress);
  return {std::move(data), std::move(grader)};
}

CaseRunner::Field CaseRunner::field_of(const CaseOrder& order,
                                       const PreparedModel& prepared) const {
  Field field;
  for (std::size_t index = 0; index < setup_.plan.contenders.size(); ++index) {
    const Contender& contender = setup_.plan.contenders[index];
    if (contains(order.left_out, contender.name)) continue;
    const auto failure = why_skipped(index, order.spec, prepared);
    if (order.earlier != nullptr && !order.earlier->has_ranked(contender.name)) {
      field.absent.push_back(order.earlier->outcome.result_of(contender.name));
    } else if (!failure) {
      field.entrants.push_back(index);
    } else if (order.earlier == nullptr) {
      field.absent.push_back(failed_result(contender, failure->status(), failure->what()));
    } else {
      throw Error("{} cannot race now: {}; mend that", contender.name, failure->what());
    }
  }
  return field;
}

StartQueue::Limits CaseRunner::start_limits(const CaseOrder& order,
                                            const PreparedModel& prepared) const {
  const Case& spec = order.spec;
  StartQueue::Limits limits{static_cast<std::size_t>(order.rules.overlap.value_or(spec.threads))};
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
    driver_lists_workers_ = driver_lists_workers_ || result.peak_device_mib;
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
