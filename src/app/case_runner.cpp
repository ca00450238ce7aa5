#include "app/case_runner.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "machine/resources.hpp"
#include "provision/scratch.hpp"
#include "race/race.hpp"

namespace mlrace {
namespace {

// No contender can be named so, as names are trimmed.
constexpr const char* kReferenceName = " reference";
constexpr const char* kExactReferenceName = " reference in fp64";

std::int64_t tokens_of(const Case& spec) { return std::int64_t{spec.batch} * spec.seq; }

bool differ_only_in_shape(Case one, const Case& other) {
  one.batch = other.batch;
  one.seq = other.seq;
  return one == other;
}

bool is_same_worker(const WorkerSpec& one, const WorkerSpec& other) {
  return one.command.arguments == other.command.arguments && one.adapter == other.adapter &&
         one.mode == other.mode && one.options == other.options;
}

// The runners of one case, and the race that they enter.
class Lineup {
 public:
  Lineup(Race race, const Field& field, const Venue& venue)
      : race_(std::move(race)), venue_(venue) {
    // PyTorch's forward pass is no yardstick for the user's own training or generation.
    if (!field.reference || race_.spec.task != "forward") return;
    has_model_reference_ = true;
    reference_ = std::get_if<WorkerSpec>(&*field.reference);
    if (reference_ == nullptr) race_.reference.absence = std::get<Failure>(*field.reference).what();
  }

  void enter(const Contender& contender, const WorkerSpec& worker) {
    const bool is_reference =
        reference_ != nullptr && !reference_entered_ && is_same_worker(worker, *reference_);
    reference_entered_ = reference_entered_ || is_reference;
    race_.entries.push_back({contender.name, contender.stack,
                             runner(contender.name, worker, race_.spec.precision),
                             is_reference || !has_model_reference_});
  }

  const Race& close_entries() {
    race_.reference.inputs = venue_.inputs;
    if (reference_ == nullptr) return race_;
    race_.reference.exact_runner = runner(kExactReferenceName, *reference_, "fp64");
    if (!reference_entered_) race_.reference.runner = runner(kReferenceName, *reference_, "fp32");
    return race_;
  }

 private:
  Runner* runner(const std::string& name, const WorkerSpec& worker, const std::string& precision) {
    Case spec = race_.spec;
    spec.precision = precision;
    return &runners_.emplace_back(name, worker, spec, venue_);
  }

  Race race_;
  const Venue& venue_;
  std::deque<ProcessRunner> runners_;
  const WorkerSpec* reference_ = nullptr;
  bool has_model_reference_ = false;
  bool reference_entered_ = false;
};

}  // namespace

CaseRunner::CaseRunner(const Workshop& workshop, const Topology& topology)
    : workshop_(workshop),
      topology_(topology),
      pool_(workshop.plan.memory_limit.value_or(spare_memory()), workshop.plan.timeout,
            workshop.progress) {}

CaseResult CaseRunner::run(const Case& spec, const Field& field, const Clock& clock,
                           Listener& listener) {
  const Plan& plan = workshop_.plan;
  keep_workers_if_they_suit(spec);
  const Scratch scratch(workshop_.paths.scratch);
  Venue venue{pool_, topology_.cpus_for(spec.threads), std::nullopt, scratch.folder()};
  Lineup lineup({spec, plan.rules, {}, {}, pool_.memory_limit(), plan.seed}, field, venue);

  std::vector<Result> results;
  for (std::size_t index = 0; index < plan.contenders.size(); ++index) {
    const Contender& contender = plan.contenders[index];
    if (const auto failure = obstacle(index, spec, field)) {
      results.push_back(failed_result(contender, failure->status(), failure->what()));
    } else {
      lineup.enter(contender, std::get<WorkerSpec>(field.workers[index]));
    }
  }
  if (field.checkpoint && results.size() < plan.contenders.size()) {
    venue.inputs = scratch.folder() / "inputs.safetensors";
    write_inputs(field.checkpoint->recipe, spec.batch, spec.seq, *venue.inputs);
  }

  CaseResult outcome = run_race(lineup.close_entries(), clock, listener);
  // Such a failure is the disk's, and must not be stored as the contender's.
  if (std::ranges::any_of(outcome.results, is_failure, &Result::status) && scratch.is_disk_full()) {
    throw Error("the disk that holds {} is full; free some space", scratch.folder().string());
  }
  outcome.results.insert(outcome.results.end(), results.begin(), results.end());
  std::ranges::sort(outcome.results, {}, [&](const Result& result) {
    return std::ranges::find(plan.contenders, result.name, &Contender::name);
  });
  return outcome;
}

std::optional<Failure> CaseRunner::obstacle(std::size_t contender, const Case& spec,
                                            const Field& field) const {
  // What mlrace holds for a token's inputs. Any model takes hundreds of times as much.
  constexpr Bytes kBytesAToken = 32;
  const auto max_tokens = field.checkpoint ? field.checkpoint->max_tokens : std::nullopt;
  if (max_tokens && spec.seq > *max_tokens) {
    return Failure(Status::too_long, "the model takes at most {} tokens", *max_tokens);
  }
  const Stack& stack = workshop_.catalogue.stack(workshop_.plan.contenders[contender].stack);
  if (auto failure = objection(stack, spec)) return failure;
  if (const auto* failure = std::get_if<Failure>(&field.workers[contender])) return *failure;
  if (field.checkpoint &&
      static_cast<Bytes>(tokens_of(spec)) * kBytesAToken > pool_.memory_limit() / 8) {
    return Failure(Status::out_of_memory, "{} tokens cannot fit in the memory limit of {}",
                   tokens_of(spec), format_bytes(pool_.memory_limit()));
  }
  return std::nullopt;
}

void CaseRunner::keep_workers_if_they_suit(const Case& spec) {
  if (!differ_only_in_shape(std::exchange(previous_, spec), spec)) pool_.end_all();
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
