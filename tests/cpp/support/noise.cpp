#include "support/noise.hpp"

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "core/files.hpp"
#include "core/text.hpp"
#include "stats/describe.hpp"
#include "support/scripted_race.hpp"

namespace mlrace {
namespace {

// The wall times of the rows that hold `marker`, over their median.
std::vector<double> load_recording(std::string_view file, std::string_view marker) {
  const Strings lines =
      split(read_text_file(Path(MLRACE_SOURCE_DIR) / "tests/data/noise" / file), '\n');
  std::vector<double> factors;
  for (const std::string& line : std::span(lines).subspan(1)) {
    if (line.find(marker) == std::string::npos) continue;
    const Strings fields = split(line, ',');
    factors.push_back(std::stod(fields[fields.size() - 2]));
  }
  const double median = stats::median(factors);
  for (double& factor : factors) factor /= median;
  return factors;
}

std::function<double(Seconds)> replay(const std::vector<double>& factors, std::mt19937_64& engine) {
  return [&factors, next = engine() % factors.size()](Seconds /*now*/) mutable {
    return factors[next++ % factors.size()];
  };
}

// The factor by which the machine stretches the next call, which starts at the given time.
std::function<double(Seconds)> make_noise(Noise kind, std::mt19937_64& engine) {
  static const auto quiet = load_recording("turns.csv", ",quiet,inter,");
  static const auto hog = load_recording("turns.csv", ",hog,inter,");
  static const auto single_calls = load_recording("single_calls.csv", ",");
  const auto jitter = [&engine] { return std::lognormal_distribution(0.0, 0.03)(engine); };

  switch (kind) {
    case Noise::quiet:
      return replay(quiet, engine);
    case Noise::hog:
      return replay(hog, engine);
    case Noise::hog_single_calls:
      return replay(single_calls, engine);
    case Noise::drift:  // 20% slower every 30 s, with a swell of 10% on top.
      return [jitter](Seconds now) {
        const double swell = 0.1 * std::sin(2 * std::numbers::pi * now.count() / 7);
        return jitter() * (1 + 0.2 * now.count() / 30 + swell);
      };
    case Noise::bursts:  // Stretches of some eight calls at a third of the speed.
      return [jitter, &engine, in_burst = false](Seconds /*now*/) mutable {
        if (std::bernoulli_distribution(in_burst ? 0.12 : 0.04)(engine)) in_burst = !in_burst;
        return jitter() * (in_burst ? 3 : 1);
      };
    case Noise::shuffled:
      return [&engine](Seconds /*now*/) { return quiet[engine() % quiet.size()]; };
    case Noise::heavy_tails:
      break;
  }
  return [&engine](Seconds /*now*/) {
    return 1 + std::min(100.0, 0.04 * std::abs(std::cauchy_distribution()(engine)));
  };
}

}  // namespace

CaseResult race_under(Noise kind, const std::vector<double>& slowness, std::uint64_t seed,
                      Race race) {
  constexpr double kStepMs = 65;  // That of the recordings.
  constexpr double kLaunchOffset = 0.01;
  std::mt19937_64 engine(seed);
  const auto noise = make_noise(kind, engine);
  ScriptedRace scripted;
  scripted.race = std::move(race);
  scripted.race.seed = seed;
  for (const double factor : slowness) {
    scripted.enter({[&, factor, offset = 1.0](const Moment& moment) mutable {
      if (moment.call == 0) offset = std::lognormal_distribution(0.0, kLaunchOffset)(engine);
      return kStepMs * factor * offset * noise(moment.now);
    }});
  }
  return scripted.run();
}

}  // namespace mlrace
