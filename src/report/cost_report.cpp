#include "report/cost_report.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/cost.hpp"
#include "domain/describe.hpp"
#include "domain/figures.hpp"
#include "report/sentence.hpp"

namespace mlrace {
namespace {

std::string title_of(const Offer& offer) {
  return fmt::format("{} on {}", offer.result.name, offer.machine);
}

std::string best_offer_sentence(const Offers& offers) {
  const Offer& best = offers.ranked.front();
  std::string sentence =
      offers.is_by_energy
          ? fmt::format("{} draws least, {} kJ", title_of(best), format_figure(best.kj_per_million))
          : fmt::format("{} costs least, {}", title_of(best),
                        format_figure(best.result.cost_per_million));
  sentence += fmt::format(" for a million {}.", paid_items(best.spec));
  Strings level;
  for (const Offer& rival : std::span(offers.ranked).subspan(1)) {
    if (rival.over_best.low <= 1) level.push_back(title_of(rival));
  }
  if (!level.empty()) sentence += fmt::format(" {} may be as good.", enumerate(level));
  const Offer& frugal = *std::ranges::min_element(
      offers.ranked, {}, [](const Offer& one) { return one.kj_per_million.value_or(HUGE_VAL); });
  if (frugal.kj_per_million && !offers.is_by_energy)
    sentence += fmt::format(" Where the energy is known, {} draws least.", title_of(frugal));
  return sentence;
}

// The machine comes last, where its long name can wrap and leave the figures in sight.
Table offers_table(const Offers& offers) {
  const std::string_view items = paid_items(offers.ranked.front().spec);
  const bool has_energy = std::ranges::any_of(
      offers.ranked, [](const Offer& offer) { return offer.kj_per_million.has_value(); });
  Table table{{{"contender"}, {"at"}, {"slow call ms", true}}};
  if (!offers.is_by_energy) table.columns.push_back({fmt::format("cost of 1M {}", items), true});
  if (has_energy) table.columns.push_back({fmt::format("kJ for 1M {}", items), true});
  table.columns.insert(table.columns.end(), {{"vs best"}, {"machine"}});
  for (const Offer& offer : offers.ranked) {
    const bool is_best = table.rows.empty();
    const Precision precision = offer.result.entered_in.value_or(offer.spec.precision);
    Strings cells{offer.result.name,
                  fmt::format("{}, {}", describe_shape(offer.spec), precision.name()),
                  format_figure(slow_call_ms(offer.result))};
    if (!offers.is_by_energy) cells.push_back(format_figure(offer.result.cost_per_million));
    if (has_energy) cells.push_back(format_figure(offer.kj_per_million));
    cells.push_back(format_ratio(is_best ? Estimate{1} : offer.over_best));
    table.rows.push_back({std::move(cells), is_best ? Tone::good : Tone::plain, offer.machine});
  }
  return table;
}

std::optional<Seconds> tightest_limit(std::span<const Run> runs) {
  std::optional<Seconds> tightest;
  for (const Run& run : runs) {
    const auto& own = run.plan.rules.slo.latency;
    if (own && (!tightest || own < tightest)) tightest = own;
  }
  return tightest;
}

}  // namespace

Document cost_document(std::span<const Run> runs, std::optional<Seconds> latency_limit) {
  if (!latency_limit) latency_limit = tightest_limit(runs);
  Document document;
  for (const Offers& offers : rank_offers(runs, latency_limit)) {
    if (!offers.ranked.empty()) {
      const Case& spec = offers.ranked.front().spec;
      document.emplace_back(
          Heading{fmt::format("{}, {}", spec.model.value_or("Your own code"), spec.task.name())});
      document.emplace_back(Paragraph{best_offer_sentence(offers), Tone::strong});
      document.emplace_back(offers_table(offers));
    }
    if (!offers.left_out.empty()) {
      document.emplace_back(
          Paragraph{fmt::format("Left out: {}.", join(offers.left_out, "; ")), Tone::warning});
    }
  }
  if (document.empty()) return document;
  document.emplace_back(Paragraph{
      fmt::format("These runs were not paired, so the intervals allow for a machine's usual drift. "
                  "A slow call is the 95th percentile, or the median of a few. {}",
                  latency_limit
                      ? fmt::format("It must end within {}.", format_duration(*latency_limit))
                      : "To limit it, add --slo latency=TIME."),
      Tone::quiet});
  return document;
}

}  // namespace mlrace
