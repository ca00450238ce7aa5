#include "store/store.hpp"

#include <cstdint>

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>

#include "domain/json.hpp"
#include "store/database.hpp"
#include "support/error.hpp"
#include "support/names.hpp"

namespace mlrace {
namespace {

template <typename... Values>
void execute(SQLite::Database& database, const char* sql, const Values&... values) {
  SQLite::Statement statement(database, sql);
  SQLite::bind(statement, values...);
  statement.exec();
}

std::int64_t as_integer(std::size_t count) { return static_cast<std::int64_t>(count); }

template <typename Record>
Record parse(const SQLite::Column& column) {
  try {
    const Json json = parse_json(column.getText());
    if (json.is_discarded()) throw Error("it is damaged");
    return json.get<Record>();
  } catch (const Error& error) {
    throw Error("cannot read the stored {}: {}", column.getName(), error.what());
  }
}

template <typename Record>
std::optional<Record> parse_unless_damaged(const SQLite::Column& column) {
  try {
    return parse<Record>(column);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

// Damage must not make an imported run pass for the user's own, which could be resumed.
std::optional<Import> import_in(const SQLite::Column& column) {
  if (column.isNull()) return std::nullopt;
  return parse_unless_damaged<Import>(column).value_or(Import{"an unknown file", "unknown"});
}

// The user's texts stay in their file, if the plan says which that is.
std::string stored_form(Plan plan) {
  if (plan.text_file) plan.texts.clear();
  return dump_json(plan);
}

void delete_case(SQLite::Database& database, const std::string& run, std::size_t position) {
  for (const char* sql : {"DELETE FROM samples WHERE run = ? AND position = ?",
                          "DELETE FROM cases WHERE run = ? AND position = ?"}) {
    execute(database, sql, run, as_integer(position));
  }
}

void insert_samples(SQLite::Database& database, const std::string& run, std::size_t position,
                    const std::string& contender, std::span<const Sample> samples) {
  SQLite::Statement insert(
      database,
      "INSERT INTO samples (run, position, contender, launch, phase, wall_ns, cpu_ns, round,"
      " first_token_ns) VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0), nullif(?, -1))");
  for (const auto& [launch, round, phase, call] : samples) {
    SQLite::bind(insert, run, as_integer(position), contender, launch, std::string(name_of(phase)),
                 call.wall.count(), call.cpu.count(), round.value_or(0),
                 call.first_token ? call.first_token->count() : -1);
    insert.exec();
    insert.reset();
  }
}

}  // namespace

template <typename Action>
auto Store::guarded(std::string_view verb, Action action) const {
  try {
    return action();
  } catch (const SQLite::Exception& error) {
    throw Error("cannot {} {}: {}; {}", verb, file_.string(), error.what(),
                remedy_for(error.getErrorCode()));
  } catch (const Json::exception& error) {
    throw Error("cannot {} {}: a record is damaged ({})", verb, file_.string(), error.what());
  }
}

Store::Store(Path file, Access access) : file_(std::move(file)) {
  database_ = guarded("open", [&] {
    return access == Access::read ? open_for_reading(file_) : open_for_writing(file_);
  });
}

Store::~Store() = default;

void Store::add_run(const Run& run) {
  guarded("write to", [&] {
    execute(*database_,
            "INSERT INTO runs (id, started, mlrace_version, command, planned_cases, machine, plan,"
            " imported, tuning) VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 'null'), nullif(?, 'null'))",
            run.id, run.started, run.mlrace_version, run.command, as_integer(run.plan.cases.size()),
            dump_json(run.machine), stored_form(run.plan), dump_json(run.imported),
            dump_json(run.tuning));
  });
}

bool Store::add_whole_run(const Run& run) {
  return guarded("write to", [&] {
    SQLite::Transaction transaction(*database_);
    // Writing first takes the lock, so nobody can add the id after it has been looked for.
    database_->exec("DELETE FROM runs WHERE 0");
    if (has(run.id)) return false;
    add_run(run);
    for (const auto& [position, outcome] : run.cases) save_case(run.id, position, outcome);
    for (const auto& [position, by_contender] : run.samples) {
      for (const auto& [contender, samples] : by_contender) {
        insert_samples(*database_, run.id, position, contender, samples);
      }
    }
    transaction.commit();
    return true;
  });
}

void Store::update_run(const Run& run) {
  guarded("write to", [&] {
    execute(*database_, "UPDATE runs SET planned_cases = ?, machine = ?, plan = ? WHERE id = ?",
            as_integer(run.plan.cases.size()), dump_json(run.machine), stored_form(run.plan),
            run.id);
  });
}

void Store::replace_case(const std::string& run, std::size_t position, const CaseResult& outcome,
                         const CaseSamples& samples) {
  guarded("write to", [&] {
    SQLite::Transaction transaction(*database_);
    delete_case(*database_, run, position);
    for (const auto& [contender, own] : samples)
      insert_samples(*database_, run, position, contender, own);
    save_case(run, position, outcome);
    transaction.commit();
  });
}

void Store::begin_case(const std::string& run, std::size_t position) {
  guarded("write to", [&] {
    SQLite::Transaction transaction(*database_);
    delete_case(*database_, run, position);
    transaction.commit();
  });
}

void Store::add_samples(const std::string& run, std::size_t position, const std::string& contender,
                        std::span<const Sample> samples) {
  guarded("write to", [&] {
    SQLite::Transaction transaction(*database_);
    insert_samples(*database_, run, position, contender, samples);
    transaction.commit();
  });
}

void Store::save_case(const std::string& run, std::size_t position, const CaseResult& outcome) {
  guarded("write to", [&] {
    execute(*database_, "REPLACE INTO cases (run, position, complete, outcome) VALUES (?, ?, ?, ?)",
            run, as_integer(position), outcome.complete ? 1 : 0, dump_json(outcome));
  });
}

void Store::remove(const std::string& name) {
  guarded("write to", [&] {
    const std::string id = resolve(name);
    database_->exec("PRAGMA secure_delete = ON");
    SQLite::Transaction transaction(*database_);
    for (const char* sql : {"DELETE FROM samples WHERE run = ?", "DELETE FROM cases WHERE run = ?",
                            "DELETE FROM runs WHERE id = ?"}) {
      execute(*database_, sql, id);
    }
    transaction.commit();
    // Earlier versions of its rows may lie in free pages, and in the log.
    database_->exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  });
}

Run Store::load(const std::string& name) const {
  return guarded("read", [&] {
    Run run{.id = resolve(name)};
    SQLite::Statement header(*database_,
                             "SELECT started, mlrace_version, command, machine, plan, imported, "
                             "tuning FROM runs WHERE id = ?");
    header.bind(1, run.id);
    header.executeStep();
    run.started = header.getColumn(0).getString();
    run.mlrace_version = header.getColumn(1).getString();
    run.command = header.getColumn(2).getString();
    run.machine = parse<Machine>(header.getColumn(3));
    run.plan = parse<Plan>(header.getColumn(4));
    run.imported = import_in(header.getColumn(5));
    if (!header.isColumnNull(6)) run.tuning = parse<TuningSummary>(header.getColumn(6));

    SQLite::Statement cases(*database_, "SELECT position, outcome FROM cases WHERE run = ?");
    cases.bind(1, run.id);
    while (cases.executeStep()) {
      const std::size_t position = cases.getColumn(0).getUInt();
      auto outcome = parse_unless_damaged<CaseResult>(cases.getColumn(1));
      if (outcome && !outcome->results.empty() && position < run.plan.cases.size()) {
        run.cases[position] = std::move(*outcome);
      } else {
        ++run.damaged_cases;
      }
    }
    return run;
  });
}

void Store::load_samples(Run& run) const {
  run.samples.clear();
  for (const auto& [position, outcome] : run.cases) {
    if (auto samples = samples_of(run.id, position); !samples.empty())
      run.samples[position] = std::move(samples);
  }
}

CaseSamples Store::samples_of(const std::string& run, std::size_t position) const {
  return guarded("read", [&] {
    SQLite::Statement query(
        *database_,
        "SELECT contender, launch, round, phase, wall_ns, cpu_ns, first_token_ns"
        " FROM samples WHERE run = ? AND position = ? ORDER BY rowid");
    SQLite::bind(query, run, as_integer(position));
    const auto time = [&](int column) {
      return std::chrono::nanoseconds(query.getColumn(column).getInt64());
    };
    CaseSamples samples;
    while (query.executeStep()) {
      Sample sample{
          .launch = query.getColumn(1),
          .phase = enum_named<Phase>(query.getColumn(3).getText()).value_or(Phase::discarded),
          .call = {time(4), time(5)}};
      if (!query.isColumnNull(2)) sample.round = query.getColumn(2).getInt();
      if (!query.isColumnNull(6)) sample.call.first_token = time(6);
      samples[query.getColumn(0).getString()].push_back(sample);
    }
    return samples;
  });
}

bool Store::has(const std::string& id) const {
  return guarded("read", [&] {
    SQLite::Statement query(*database_, "SELECT 1 FROM runs WHERE id = ?");
    query.bind(1, id);
    return query.executeStep();
  });
}

std::vector<RunSummary> Store::list() const {
  return guarded("read", [&] {
    SQLite::Statement query(*database_,
                            "SELECT id, started, command, planned_cases,"
                            " (SELECT count(*) FROM cases WHERE run = id AND complete), imported"
                            " FROM runs ORDER BY number DESC");
    std::vector<RunSummary> runs;
    while (query.executeStep()) {
      runs.push_back({query.getColumn(0).getString(), query.getColumn(1).getString(),
                      query.getColumn(2).getString(), query.getColumn(3), query.getColumn(4),
                      import_in(query.getColumn(5))});
    }
    return runs;
  });
}

std::string Store::resolve(const std::string& name) const {
  if (has(name)) return name;  // Even if it is the start of another.
  SQLite::Statement query(
      *database_,
      "SELECT id FROM runs WHERE ?1 = 'last' OR (?1 != '' AND instr(id, ?1) = 1)"
      " ORDER BY number DESC");
  query.bind(1, name);
  if (!query.executeStep()) {
    if (name == "last") throw InputError("there are no runs yet; try: mlrace run tiny-bert");
    throw InputError("there is no run '{}'; see mlrace list", name);
  }
  std::string id = query.getColumn(0).getString();
  if (name != "last" && query.executeStep()) {
    throw InputError("more than one run starts with '{}'; see mlrace list", name);
  }
  return id;
}

}  // namespace mlrace
