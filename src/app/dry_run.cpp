#include "app/dry_run.hpp"

#include <algorithm>
#include <climits>

#include "app/planned_run.hpp"
#include "domain/case.hpp"
#include "domain/dry_run.hpp"
#include "domain/json.hpp"
#include "domain/model.hpp"
#include "provision/environment.hpp"
#include "provision/footprint.hpp"
#include "provision/signature.hpp"
#include "support/json.hpp"
#include "tasks/limits.hpp"

namespace mlrace {
namespace {

class DryRunBuilder {
 public:
  DryRunBuilder(DryRun& dry_run, const SetupContext& setup)
      : dry_run_(dry_run), setup_(setup), pythons_(setup) {}

  void add(const Model& model) {
    if (model.source == ModelSource::graph) {
      for (const Contender& contender : setup_.plan.contenders) {
        const auto& needs = setup_.catalogue.stack(contender.stack).needs;
        if (needs && !contender.python) add(*needs, contender.pins);
      }
      return;
    }
    const ModelConfigOnly outline = outline_model(model, setup_, pythons_);
    const Json& config = configs_[model.name] = config_for(model, {.config = outline.config});
    if (outline.download > 0) {
      dry_run_.downloads.push_back({"model", model.location, outline.download});
    }
    const Catalogue& catalogue = setup_.catalogue;
    const auto& contenders = setup_.plan.contenders;
    const std::string model_type = config.at("model_type");
    if (std::ranges::none_of(contenders,
                             [](const Contender& one) { return one.python.has_value(); })) {
      add(preparing_needs(model_type, catalogue), {});
    }
    for (const Contender& contender : contenders) {
      const Stack& stack = catalogue.stack(contender.stack);
      const auto runs = [&](const Case& spec) { return !why_unsupported(stack, spec); };
      const bool is_left_out = setup_.plan.default_stacks && !stack.model_types.empty() &&
                               !contains(stack.model_types, model_type);
      if (stack.needs && !contender.python && !is_left_out &&
          std::ranges::any_of(setup_.plan.cases_of(model.name), runs)) {
        add(catalogue.for_model(*stack.needs, model_type), contender.pins);
      }
    }
  }

  void add(const Case& spec) {
    DryRun::Row row{spec};
    const auto footprint = spec.model && configs_.contains(*spec.model)
                               ? estimate_footprint(configs_.at(*spec.model), spec)
                               : std::nullopt;
    if (footprint) {
      row.parameters = footprint->parameters;
      row.memory = footprint->expected;
      row.fit = expected_fit(*footprint, spec);
      row.spec.image_size = footprint->image_size;
      if (footprint->image_size) row.spec.seq.reset();
    }
    if (dry_run_.rows.empty() || dry_run_.rows.back().spec != row.spec)
      dry_run_.rows.push_back(row);
  }

 private:
  void add(const PythonNeeds& needs, const Strings& pins) {
    const Environment environment = environment_for(needs.environment, setup_);
    const Cache::Key key = environment_key(environment, pins, setup_.paths);
    auto& downloads = dry_run_.downloads;
    if (setup_.cache.has(key) ||
        std::ranges::count(downloads, key.label, &DryRun::Download::name) > 0) {
      return;
    }
    downloads.push_back({"environment", key.label, parse_bytes(environment.size).value_or(0)});
  }

  [[nodiscard]] ExpectedFit expected_fit(const Footprint& footprint, const Case& spec) const {
    // TensorFlow and Keras often take twice what PyTorch does, and no stack much less.
    constexpr Bytes kMostFactor = 2;
    constexpr double kLeastFactor = 0.8;
    const Bytes limit = setup_.room_for(spec);
    if (spec.seq.value_or(0) + spec.new_tokens.value_or(0) >
        footprint.max_tokens.value_or(INT_MAX)) {
      return ExpectedFit::too_long;
    }
    if (footprint.least > limit || kLeastFactor * to_mib(footprint.expected) > to_mib(limit))
      return ExpectedFit::will_not_fit;
    return footprint.expected > limit / kMostFactor ? ExpectedFit::may_not_fit : ExpectedFit::fits;
  }

  DryRun& dry_run_;
  const SetupContext& setup_;
  PythonPool pythons_;
  std::map<std::string, Json> configs_;
};

}  // namespace

DryRun plan_dry_run(const PlanFile& file, const Options& options, const Context& context) {
  auto [plan, topology, placement] = plan_run(file, options, context);
  DryRun dry_run{.plan = std::move(plan), .file = file.path};
  Cache cache(context.paths.cache, context.progress);
  const SetupContext setup{dry_run.plan, context.catalogue, context.paths,
                           cache,        context.progress,  topology.machine.gpus};
  dry_run.memory_limit = setup.room_for(dry_run.plan.cases.at(0));
  DryRunBuilder builder(dry_run, setup);
  for (const Model& model : dry_run.plan.models) builder.add(model);
  for (const Case& spec : dry_run.plan.cases) builder.add(spec);
  return dry_run;
}

}  // namespace mlrace
