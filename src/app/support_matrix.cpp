#include "app/support_matrix.hpp"

#include "domain/case.hpp"
#include "domain/model.hpp"
#include "domain/signature.hpp"
#include "domain/task.hpp"
#include "models/fetch.hpp"
#include "models/model_source.hpp"
#include "models/table.hpp"
#include "plan/models.hpp"
#include "plan/planner.hpp"
#include "provision/python_pool.hpp"
#include "tasks/limits.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"

namespace mlrace {

SupportMatrix find_support_matrix(Options options, const Context& context) {
  const std::string name = options.models.at(0);
  if (source_of(plan_model(name, "", options, context.catalogue)).traits().is_finished_graph) {
    throw InputError("{} is a finished graph; mlrace run races the stacks that read it", name);
  }
  options.set(option::kWeights,
              {std::string(name_of(Weights::random))});  // So that none are downloaded.
  options.set(option::kStack, {std::string(Catalogue::kReference)});
  options.set(option::kTask,
              {task_for(ModelPart::whole).name()});  // So that its head is looked for.
  const Plan plan = make_plan(options, context.catalogue, {});
  Cache cache(context.paths.cache, context.progress);
  const SetupContext setup{plan,  context.catalogue, context.paths,
                           cache, context.progress,  *context.launcher};
  PythonPool pythons(setup);
  const ModelFiles files = fetch_model(plan.models.at(0), setup, pythons);
  const Signature model = files.source->signature({plan.models.at(0), files, setup, pythons});

  SupportMatrix matrix{model.model_type, all_tasks()};
  for (const Stack& stack : context.catalogue.stacks) {
    if (!stack.needs) continue;
    SupportMatrix::Row& row = matrix.rows.emplace_back(SupportMatrix::Row{&stack});
    for (const Task& task : matrix.tasks) {
      const Case spec{.task = task};
      auto failure = why_unsupported(model, spec);
      if (!failure) failure = why_unsupported(stack, model, spec);
      if (!failure) failure = why_unsupported(stack, spec);
      row.reasons_against.push_back(failure ? std::optional<std::string>(failure->what())
                                            : std::nullopt);
    }
  }
  return matrix;
}

}  // namespace mlrace
