#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "domain/checkpoint.hpp"
#include "domain/failure.hpp"
#include "machine/resources.hpp"
#include "protocol/connection.hpp"
#include "provision/setup_context.hpp"
#include "support/record.hpp"

namespace mlrace {

/// The command that starts the Python worker. Unless `online`, it has no token and no Hub.
Command python_worker(const Path& python, const Paths& paths, bool online = false);

/// The reply of several requests.
struct Texts {
  Strings texts;
  MLRACE_FIELDS(texts)
};

/// Finds the Python for each contender and each set-up job, and runs those jobs.
class PythonPool {
 public:
  explicit PythonPool(const SetupContext& setup) : setup_(setup) {}

  /// The contender's own Python, which must have what it needs; or else a managed one. Throws
  /// Failure.
  Path for_contender(const Contender& contender, const PythonNeeds& needs);
  /// The Python that `pin_jobs` chose for the model; or one that the run has anyway, if one will
  /// do; or else a managed one. Throws Failure.
  Path for_job(const PythonNeeds& needs, const std::string& model = "");
  /// The pins to try a model's set-up jobs with, in turn: a contender's that only add packages,
  /// then none, and then a contender's that change versions.
  [[nodiscard]] std::vector<Strings> pins_to_try(const PythonNeeds& needs) const;
  /// From now on, the model's jobs in that environment run with these pins.
  void pin_jobs(const PythonNeeds& needs, const std::string& model, const Strings& pins);

  bool suffices(const Path& python, const PythonNeeds& needs);
  /// Where `python` has `module`, if it does.
  std::optional<Path> locate(const Path& python, const std::string& module);
  /// Changes whenever the packages of `python` that matter to `needs` do.
  std::string identity(const Path& python, const PythonNeeds& needs);

  // These send a set-up request, and return its reply as a `Reply`. The process is kept for the
  // next one, since imports take seconds. They throw InputError and Failure.

  template <typename Reply = Json>
  Reply ask(const Path& python, const auto& request) {
    return decoded<Reply>(send(python, message_of(request), {}));
  }
  /// About the model in a folder. `more_time` adds to the least timeout.
  template <typename Reply = Json>
  Reply ask(const Path& python, const Path& model_dir, const auto& request,
            Seconds more_time = {}) {
    Json message = message_of(request);
    message.update(
        {{"model_dir", model_dir}, {"trust_remote_code", setup_.plan.trust_remote_code}});
    return decoded<Reply>(send(python, message, more_time));
  }
  /// In the Python that has the checkpoint's own library.
  template <typename Reply = Json>
  Reply ask(const Checkpoint& checkpoint, const auto& request) {
    return ask<Reply>(for_job(checkpoint.reference_needs.value_or(PythonNeeds()), checkpoint.name),
                      checkpoint.folder, request);
  }

 private:
  Json send(const Path& python, const Json& request, Seconds more_time);
  Path managed(const std::string& environment, const Strings& pins);
  Strings lacking(const Path& python, const PythonNeeds& needs);

  const SetupContext& setup_;
  Bytes spare_memory_ = spare_memory();
  std::map<std::pair<std::string, Strings>, Path> installed_;
  std::map<std::pair<std::string, Strings>, Failure> failed_;
  Claims installing_;
  std::map<std::pair<Path, std::string>, std::optional<Path>> modules_;
  /// The idle workers: by their Python, whether they are online, and what they have imported.
  std::multimap<std::tuple<Path, bool, std::string>, std::unique_ptr<Connection>> idle_;
};

}  // namespace mlrace
