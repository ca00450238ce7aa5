#include "app/dry_run.hpp"

#include <algorithm>
#include <climits>

#include "app/planned_run.hpp"
#include "domain/case.hpp"
#include "domain/dry_run.hpp"
#include "domain/model.hpp"
#include "models/fetch.hpp"
#include "models/footprint.hpp"
#include "models/model_source.hpp"
#include "provision/environment.hpp"
#include "provision/python_pool.hpp"
#include "tasks/limits.hpp"

namespace mlrace {
namespace {

class DryRunBuilder {
 public:
  DryRunBuilder(DryRun& dry_run, const SetupContext& setup)
      : dry_run_(dry_run), setup_(setup), pythons_(setup) {}

  void add(const Model& model) {
    const auto [files, download] = fetch_configs(model, setup_, pythons_);
    if (download > 0) dry_run_.downloads.push_back({"model", model.location, download});
    const auto outline = files.source->outline({model, files, setup_, pythons_});
    if (outline) outlines_.emplace(model.name, *outline);

    const auto& contenders = setup_.plan.contenders;
    const auto has_own_python = [](const Contender& one) { return one.python.has_value(); };
    if (outline && std::ranges::none_of(contenders, has_own_python)) add(outline->needs, {});
    for (const Contender& contender : contenders) {
      const Stack& stack = setup_.catalogue.stack(contender.stack);
      if (!stack.needs || contender.python) continue;
      if (!outline) {
        add(*stack.needs, contender.pins);
      } else if (would_run(contender, model, outline->model_type)) {
        add(setup_.catalogue.for_model(*stack.needs, outline->model_type), contender.pins);
      }
    }
  }

  void add(const Case& spec) {
    DryRun::Row row{spec};
    const auto outline = outlines_.find(spec.model.value_or(""));
    const auto footprint =
        outline == outlines_.end() ? std::nullopt : outline->second.footprint(spec);
    if (footprint) {
      row.parameters = footprint->size.parameters;
      row.memory = footprint->expected;
      row.fit = expected_fit(*footprint, spec);
      row.spec.image_size = footprint->size.image_size;
      if (footprint->size.image_size) row.spec.seq.reset();
    }
    if (outline != outlines_.end() && !can_any_stack_run(spec, outline->second.model_type))
      row.fit = ExpectedFit::unsupported;
    if (dry_run_.rows.empty() || dry_run_.rows.back().spec != row.spec)
      dry_run_.rows.push_back(row);
  }

 private:
  // The catalogue knows the architectures only of the versions that mlrace installs.
  [[nodiscard]] bool can_any_stack_run(const Case& spec, const std::string& type) const {
    return std::ranges::any_of(setup_.plan.contenders, [&](const Contender& contender) {
      const Stack& stack = setup_.catalogue.stack(contender.stack);
      const bool is_known =
          !stack.coverage.model_types.empty() && contender.pins.empty() && !contender.python;
      return !why_unsupported(stack, as_run_by(contender, spec)) &&
             (!is_known || contains(stack.coverage.model_types, type));
    });
  }

  [[nodiscard]] bool would_run(const Contender& contender, const Model& model,
                               const std::string& type) const {
    const Stack& stack = setup_.catalogue.stack(contender.stack);
    const bool lacks_architecture =
        !stack.coverage.model_types.empty() && !contains(stack.coverage.model_types, type);
    if (setup_.plan.default_stacks && lacks_architecture) return false;
    return std::ranges::any_of(setup_.plan.cases_of(model.name), [&](const Case& spec) {
      return !why_unsupported(stack, as_run_by(contender, spec));
    });
  }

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
        footprint.size.max_tokens.value_or(INT_MAX)) {
      return ExpectedFit::too_long;
    }
    if (footprint.least > limit || kLeastFactor * to_mib(footprint.expected) > to_mib(limit))
      return ExpectedFit::will_not_fit;
    return footprint.expected > limit / kMostFactor ? ExpectedFit::may_not_fit : ExpectedFit::fits;
  }

  DryRun& dry_run_;
  const SetupContext& setup_;
  PythonPool pythons_;
  std::map<std::string, ModelOutline> outlines_;
};

}  // namespace

DryRun plan_dry_run(const PlanFile& file, const Options& options, const Context& context) {
  auto [plan, topology, placement] = plan_run(file, options, context);
  DryRun dry_run{.plan = std::move(plan), .file = file.path};
  Cache cache(context.paths.cache, context.progress);
  const SetupContext setup{dry_run.plan,     context.catalogue, context.paths,        cache,
                           context.progress, *context.launcher, topology.machine.gpus};
  dry_run.memory_limit = setup.room_for(dry_run.plan.cases.at(0));
  DryRunBuilder builder(dry_run, setup);
  for (const Model& model : dry_run.plan.models) builder.add(model);
  for (const Case& spec : dry_run.plan.cases) builder.add(spec);
  return dry_run;
}

}  // namespace mlrace
