#include "app/survey.hpp"

#include "domain/graph_file.hpp"
#include "plan/planner.hpp"
#include "provision/objection.hpp"
#include "provision/provisioner.hpp"

namespace mlrace {

Survey survey_stacks(Options options, const Context& context) {
  // So that none are downloaded.
  if (!graph_format(options.models.at(0))) options.values["weights"] = {"random"};
  options.values["stack"] = {std::string(Catalogue::kReference)};
  const Plan plan = make_plan(options, context.catalogue, {});
  if (plan.models.at(0).source == ModelSource::graph) {
    throw InputError("{} is a finished graph; mlrace run races the stacks that read it",
                     plan.models[0].name);
  }
  Cache cache(context.paths.cache, context.progress);
  const Workshop workshop{plan, context.catalogue, context.paths, cache, context.progress};
  const Signature model = Provisioner(workshop).inspect(plan.models.at(0));

  Survey survey{model.model_type, context.catalogue.stack(Catalogue::kScript).tasks};
  for (const Stack& stack : context.catalogue.stacks) {
    if (!stack.needs) continue;
    Survey::Row& row = survey.rows.emplace_back(Survey::Row{&stack});
    for (const std::string& task : survey.tasks) {
      const Case spec{.task = task};
      auto failure = objection(model, spec);
      if (!failure) failure = objection(stack, model, spec);
      if (!failure) failure = objection(stack, spec);
      row.obstacles.push_back(failure ? std::optional<std::string>(failure->what()) : std::nullopt);
    }
  }
  return survey;
}

}  // namespace mlrace
