#include "serving/serve_race.hpp"

#include <deque>

#include "serving/server_run.hpp"
#include "serving/serving_caveats.hpp"

namespace mlrace {

CaseResult race_servers(ServeRace& race, const Clock& clock, Listener& listener,
                        Progress& progress) {
  std::deque<ServerRun> runs;
  std::vector<RacedServer*> servers;
  servers.reserve(race.entries.size());
  for (const ServerEntry& entry : race.entries)
    servers.push_back(&runs.emplace_back(entry, race, listener, progress));
  CaseResult outcome = run_server_rounds(race, servers, clock, listener);
  outcome.verdict.caveats = serving_caveats(outcome);
  return outcome;
}

}  // namespace mlrace
