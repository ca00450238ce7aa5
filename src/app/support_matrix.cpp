#include "app/support_matrix.hpp"

#include "domain/case.hpp"
#include "domain/graph_file.hpp"
#include "domain/model.hpp"
#include "domain/signature.hpp"
#include "domain/task.hpp"
#include "plan/planner.hpp"
#include "plan/run_options.hpp"
#include "provision/provisioner.hpp"
#include "tasks/limits.hpp"
#include "tasks/table.hpp"

namespace mlrace {

SupportMatrix find_support_matrix(Options options, const Context& context) {
  // So that none are downloaded.
  if (!graph_format(options.models.at(0))) options.set(option::kWeights, {"random"});
  options.set(option::kStack, {std::string(Catalogue::kReference)});
  const Plan plan = make_plan(options, context.catalogue, {});
  if (plan.models.at(0).source == ModelSource::graph) {
    throw InputError("{} is a finished graph; mlrace run races the stacks that read it",
                     plan.models[0].name);
  }
  Cache cache(context.paths.cache, context.progress);
  const SetupContext setup{plan, context.catalogue, context.paths, cache, context.progress};
  const Signature model = Provisioner(setup).inspect(plan.models.at(0));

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
