#include "app/preview.hpp"

#include <algorithm>
#include <climits>

#include "app/intent.hpp"
#include "domain/json.hpp"
#include "provision/environment.hpp"
#include "provision/footprint.hpp"
#include "provision/objection.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

class Previewer {
 public:
  Previewer(Preview& preview, const Workshop& workshop)
      : preview_(preview), workshop_(workshop), pythons_(workshop) {}

  void add(const Model& model) {
    if (model.source == ModelSource::graph) {
      for (const Contender& contender : workshop_.plan.contenders) {
        const auto& needs = workshop_.catalogue.stack(contender.stack).needs;
        if (needs && !contender.python) add(*needs, contender.pins);
      }
      return;
    }
    const Outline outline = outline_model(model, workshop_, pythons_);
    const Json& config = configs_[model.name] = config_for(model, {.config = outline.config});
    if (outline.download > 0) {
      preview_.downloads.push_back({"model", model.location, outline.download});
    }
    const Catalogue& catalogue = workshop_.catalogue;
    const auto& contenders = workshop_.plan.contenders;
    const std::string model_type = config.at("model_type");
    if (std::ranges::none_of(contenders,
                             [](const Contender& one) { return one.python.has_value(); })) {
      add(preparing_needs(model_type, catalogue), {});
    }
    for (const Contender& contender : contenders) {
      const Stack& stack = catalogue.stack(contender.stack);
      const auto runs = [&](const Case& spec) { return !objection(stack, spec); };
      const bool is_left_out = workshop_.plan.default_stacks && !stack.model_types.empty() &&
                               !contains(stack.model_types, model_type);
      if (stack.needs && !contender.python && !is_left_out &&
          std::ranges::any_of(workshop_.plan.cases_of(model.name), runs)) {
        add(catalogue.for_model(*stack.needs, model_type), contender.pins);
      }
    }
  }

  void add(const Case& spec) {
    Preview::Row row{spec};
    const auto footprint = spec.model && configs_.contains(*spec.model)
                               ? estimate_footprint(configs_.at(*spec.model), spec)
                               : std::nullopt;
    if (footprint) {
      row.parameters = footprint->parameters;
      row.memory = footprint->expected;
      row.outlook = outlook_of(*footprint, spec);
      row.spec.image_size = footprint->image_size;
      if (footprint->image_size) row.spec.seq.reset();
    }
    if (preview_.rows.empty() || preview_.rows.back().spec != row.spec)
      preview_.rows.push_back(row);
  }

 private:
  void add(const Needs& needs, const Strings& pins) {
    const Environment environment = environment_for(needs.environment, workshop_);
    const Cache::Key key = environment_key(environment, pins, workshop_.paths);
    auto& downloads = preview_.downloads;
    if (workshop_.cache.has(key) ||
        std::ranges::count(downloads, key.label, &Preview::Download::name) > 0) {
      return;
    }
    downloads.push_back({"environment", key.label, parse_bytes(environment.size).value_or(0)});
  }

  [[nodiscard]] Outlook outlook_of(const Footprint& footprint, const Case& spec) const {
    // TensorFlow and Keras often take twice what PyTorch does, and no stack much less.
    constexpr Bytes kMostFactor = 2;
    constexpr double kLeastFactor = 0.8;
    const Bytes limit = workshop_.room_for(spec);
    if (spec.seq.value_or(0) + spec.new_tokens.value_or(0) >
        footprint.max_tokens.value_or(INT_MAX)) {
      return Outlook::too_long;
    }
    if (footprint.least > limit || kLeastFactor * to_mib(footprint.expected) > to_mib(limit))
      return Outlook::will_not_fit;
    return footprint.expected > limit / kMostFactor ? Outlook::may_not_fit : Outlook::fits;
  }

  Preview& preview_;
  const Workshop& workshop_;
  Pythons pythons_;
  std::map<std::string, Json> configs_;
};

}  // namespace

Preview preview_run(const PlanFile& file, const Options& options, const Context& context) {
  auto [plan, topology, placement] = find_intent(file, options, context);
  Preview preview{.plan = std::move(plan), .file = file.path};
  Cache cache(context.paths.cache, context.progress);
  const Workshop workshop{preview.plan, context.catalogue, context.paths,
                          cache,        context.progress,  topology.machine.gpus};
  preview.memory_limit = workshop.room_for(preview.plan.cases.at(0));
  Previewer previewer(preview, workshop);
  for (const Model& model : preview.plan.models) previewer.add(model);
  for (const Case& spec : preview.plan.cases) previewer.add(spec);
  return preview;
}

}  // namespace mlrace
