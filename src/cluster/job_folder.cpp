#include "cluster/job_folder.hpp"

#include "domain/run_json.hpp"
#include "support/error.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

constexpr int kFormat = 1;

template <typename Read>
auto read_file(const Path& file, Read read) {
  constexpr Bytes kLargest = 256 * kMiB;
  try {
    Json json = parse_json(read_text_file(file, kLargest));
    if (!json.is_object()) throw Error("it is damaged");
    return read(std::move(json));
  } catch (const std::exception& error) {
    throw Error("cannot read {}: {}", file.string(), error.what());
  }
}

bool is_there(const Path& file) {
  std::error_code ignored;
  return std::filesystem::exists(file, ignored);
}

}  // namespace

bool JobFolder::has_plan() const { return is_there(plan_file()); }

void JobFolder::write_plan(const JobPlan& job_plan) const {
  make_private_folder(folder_);
  write_file(plan_file(), dump_json({{"format", kFormat},
                                     {"run", job_plan.run.id},
                                     {"plan", job_plan.run.plan},
                                     {"shares", job_plan.shares},
                                     {"sbatch", job_plan.sbatch_options}}));
}

JobPlan JobFolder::read_plan() const {
  return read_file(plan_file(), [](Json json) {
    if (json["format"] != kFormat) throw Error("a newer mlrace wrote it");
    JobPlan job_plan{.run = {.id = json.at("run"), .plan = json.at("plan")}};
    json.at("shares").get_to(job_plan.shares);
    json.at("sbatch").get_to(job_plan.sbatch_options);
    return job_plan;
  });
}

bool JobFolder::has_result(std::size_t position) const { return is_there(result_file(position)); }

void JobFolder::write_result(std::size_t position, const Run& result) const {
  write_file(result_file(position), dump_json(run_to_json(result)));
}

Run JobFolder::read_result(std::size_t position) const {
  return read_file(result_file(position), [](Json json) {
    Run result = run_from_json(std::move(json));
    if (result.cases.size() != 1) throw Error("it is not of one case");
    return result;
  });
}

void JobFolder::discard_result(std::size_t position) const {
  std::error_code ignored;
  std::filesystem::remove(result_file(position), ignored);
}

void JobFolder::remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Path JobFolder::result_file(std::size_t position) const {
  return folder_ / fmt::format("case-{}.json", position);
}

}  // namespace mlrace
