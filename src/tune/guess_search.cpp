#include "tune/guess_search.hpp"

#include <cmath>

#include "mlrace/bundle.hpp"
#include "process/signals.hpp"
#include "report/sentence.hpp"
#include "stats/describe.hpp"
#include "tune/bundle_writer.hpp"
#include "tune/choice.hpp"

namespace mlrace {
namespace {

constexpr std::size_t kLeastTurns = 6;
constexpr std::size_t kMostPrompts = 12;

struct Answer {
  std::vector<std::int64_t> tokens;
  Seconds took;
};

Answer answer_of(const Bundle& bundle, const std::string& prompt) {
  throw_if_interrupted();
  const auto began = std::chrono::steady_clock::now();
  return {bundle.generate(prompt).tokens, std::chrono::steady_clock::now() - began};
}

// A prompt that comes again would otherwise be read only once, which flatters the guesses.
Bundle open_with(const Path& bundle, const StringMap& guesses, const std::string& name) {
  Manifest manifest = open_bundle(bundle);
  manifest.options.insert(guesses.begin(), guesses.end());
  manifest.options["reuse"] = "false";
  link_with_manifest(bundle, bundle.parent_path() / name, manifest);
  return Bundle(bundle.parent_path() / name);
}

// Trying each also warms the bundle up.
Strings prompts_that_fit(const Bundle& bundle, const Strings& prompts) {
  Strings fitting;
  for (const std::string& prompt : prompts) try {
      if (fitting.size() == kMostPrompts) break;
      bundle.generate(prompt, [](std::string_view /*piece*/) { return false; });
      fitting.push_back(prompt);
    } catch (const BundleError&) {  // NOLINT(bugprone-empty-catch): the others will do.
    }
  return fitting;
}

// How many times as fast `guessing` is. Empty once it has changed a text.
std::optional<Estimate> gain_of(const Bundle& guessing, const Bundle& plain,
                                const Strings& prompts) {
  guessing.generate(prompts.front(), [](std::string_view /*piece*/) { return false; });
  std::vector<double> gains;
  for (std::size_t turn = 0; turn < std::max(kLeastTurns, prompts.size()); ++turn) {
    const std::string& prompt = prompts[turn % prompts.size()];
    const bool is_first = turn % 2 == 0;
    const Answer first = answer_of(is_first ? guessing : plain, prompt);
    const Answer second = answer_of(is_first ? plain : guessing, prompt);
    if (first.tokens != second.tokens) return std::nullopt;
    gains.push_back(std::log(is_first ? second.took / first.took : first.took / second.took));
  }
  const auto [low, high] = stats::mean_interval(gains).value_or(stats::Interval());
  return Estimate{std::exp(stats::mean(gains)), std::exp(low), std::exp(high)};
}

}  // namespace

std::optional<Path> draft_in(const Options& options) {
  if (!options.has(kDraftOption)) return std::nullopt;
  Path file = user_path(options.all(kDraftOption).back());
  if (!is_regular_file(file) || file.extension() != ".gguf")
    throw InputError("--draft takes a .gguf file, and {} is none", file.string());
  return file;
}

std::vector<StringMap> guesses_for(const Stack& stack, const Contender& winner,
                                   const std::optional<Path>& draft) {
  const auto is_free = [&](const char* key) {
    return stack.options.contains(key) && !winner.options.contains(key);
  };
  std::vector<StringMap> guesses;
  if (is_free("lookup")) guesses.push_back({{"lookup", "true"}});
  if (draft && is_free("draft")) guesses.push_back({{"draft", draft->string()}});
  return guesses;
}

StringMap search_guesses(const Path& bundle, const std::vector<StringMap>& guesses,
                         const Strings& prompts, Tuning& tuning) {
  const Bundle plain = open_with(bundle, {}, "plain");
  const Strings fitting = prompts_that_fit(plain, prompts);
  StringMap best;
  for (const StringMap& options : guesses) {
    const std::string& name = options.begin()->first;
    const auto reject = [&](std::string reason) {
      tuning.rejected_guesses.push_back({"guesses by " + name, std::move(reason)});
    };
    try {
      if (fitting.empty()) throw BundleError("no prompt of --inputs leaves room for an answer");
      const auto gain = gain_of(open_with(bundle, options, name), plain, fitting);
      if (!gain) {
        reject("they change the answer to one of your prompts");
      } else if (!is_shown_gain(*gain) || !(gain->low > 1)) {
        reject(fmt::format("{} as fast on your prompts", format_ratio(*gain)));
      } else if (tuning.guesses && gain->value <= tuning.guesses->gain.value) {
        reject("they gain less than those by " + tuning.guesses->name);
      } else {
        best = options;
        tuning.guesses = {name, *gain, fitting.size()};
      }
    } catch (const BundleError& error) {
      reject(error.what());
    }
  }
  return best;
}

}  // namespace mlrace
