#include "explain/watching.hpp"

#include <algorithm>

#include "agreement/comparator.hpp"
#include "domain/json.hpp"
#include "explain/divergence.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

struct Expose {
  std::string format;
  Path graph;
  Path output;
  MLRACE_REQUEST("expose", format, graph, output)
};

bool disagrees(const Result& result) { return result.agreement.state == AgreementState::mismatch; }

bool is_reduced(const Result& result, const CaseResult& outcome) {
  const bool has_run = result.status == Status::ok || result.status == Status::wrong_output ||
                       result.status == Status::unproven;
  const Precision precision = outcome.precision_of(result);
  return has_run && (reduced_limit(precision) || precision == Precision::unknown);
}

// A step that trains is watched in its pass through the backbone, and a generation in its prompt.
Case case_to_watch(Case spec) {
  if (traits_of(spec.task).changes_weights) spec.task = Task();
  if (spec.new_tokens) spec.new_tokens = 1;
  spec.api = Api::low;
  return spec;
}

class Watcher {
 public:
  Watcher(const RacedCase& raced, const WorkerSpec& reference)
      : raced_(raced),
        spec_(case_to_watch(raced.outcome.spec)),
        launches_(raced, spec_),
        expected_(launches_.folder() / "expected.safetensors"),
        tree_(watch_reference(reference)),
        pythons_(raced.setup) {}

  Divergence divergence_of(const Result& result) {
    raced_.setup.progress.stage("Comparing the modules of " + result.name);
    const Contender& contender = raced_.contender(result.name);
    const auto runner =
        launches_.runner(result.name, watchable(contender), as_run_by(contender, spec_));
    const Path shown = launches_.folder() / "shown.safetensors";
    runner->start();
    runner->client().watch(shown);
    runner->stop();

    const ModuleErrors errors(tree_, expected_, shown, launches_.inputs());
    if (errors.is_empty()) throw Error("none of its tensors is a module's output");
    Divergence found;
    if (is_reduced(result, raced_.outcome)) found.most_added = errors.by_error_added();
    if (!disagrees(result)) return found;
    found.first = errors.first_over(std::max(result.agreement.limit.value_or(0), kFp32Limit));
    if (!found.first) found.why_unknown = "all that it shows of one pass agrees with the reference";
    return found;
  }

 private:
  std::vector<ModuleWork> watch_reference(const WorkerSpec& reference) {
    raced_.setup.progress.stage("Recording the outputs of the reference's modules");
    launches_.keep_first_batch();
    const auto runner = launches_.start_reference(reference);
    std::vector<ModuleWork> outline = runner->client().outline(Extent::whole);
    if (outline.size() < 2) throw Error("the reference has no PyTorch modules to compare with");
    runner->client().watch(expected_);
    runner->stop();
    return outline;
  }

  // A graph shows only its outputs, so a copy of it gets more of them.
  WorkerSpec watchable(const Contender& contender) {
    const Stack& stack = raced_.setup.catalogue.stack(contender.stack);
    if (!stack.has_profiler || !stack.needs) throw Error("mlrace cannot look into it");
    WorkerSpec worker = raced_.worker(contender.name);
    for (const char* option : {"split", "streams"}) worker.options.erase(option);
    if (!stack.native || stack.native->shows_modules || !worker.artifact) return worker;
    const Path folder = launches_.folder() / "exposed";
    std::filesystem::remove_all(folder);
    make_folder(folder);
    const Path exposed = folder / Path(*worker.artifact).filename();
    pythons_.ask(pythons_.for_contender(contender, *stack.needs),
                 Expose{stack.native->steps.back().format, *worker.artifact, exposed});
    worker.artifact = exposed;
    return worker;
  }

  const RacedCase& raced_;
  Case spec_;
  Launches launches_;
  Path expected_;
  ModuleTree tree_;
  PythonPool pythons_;
};

}  // namespace

std::map<std::string, Divergence> find_divergence(const RacedCase& raced) {
  std::map<std::string, Divergence> found;
  std::optional<Watcher> watcher;
  std::optional<std::string> why_no_watcher;
  for (const Result& result : raced.outcome.results) {
    if (!disagrees(result) && !is_reduced(result, raced.outcome)) continue;
    try {
      if (why_no_watcher) throw Error("{}", *why_no_watcher);
      if (raced.reference() == nullptr) throw Error("the model has no reference in PyTorch");
      if (!watcher) watcher.emplace(raced, *raced.reference());
      found[result.name] = watcher->divergence_of(result);
    } catch (const Error& error) {
      found[result.name].why_unknown = error.what();
      if (!watcher) why_no_watcher = error.what();
    }
  }
  return found;
}

}  // namespace mlrace
