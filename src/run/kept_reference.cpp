#include "run/kept_reference.hpp"

#include "formats/checksum.hpp"

namespace mlrace {
namespace {

std::string key_of_case(const Case& spec, const CaseResources& resources) {
  Strings parts{describe_shape(spec), std::to_string(spec.new_tokens.value_or(0))};
  if (resources.inputs) parts.push_back(checksum_of(*resources.inputs));
  if (resources.pass_for) {
    for (const Path& batch : resources.pass_for(false).batches) parts.push_back(checksum_of(batch));
  }
  return digest(parts);
}

}  // namespace

KeptReference::KeptReference(const std::string& name, const WorkerSpec& worker, const Case& spec,
                             const CaseResources& resources, ReferenceStore& store)
    : worker_(name, worker, spec, resources),
      store_(store),
      scratch_(resources.scratch),
      model_key_(digest({spec.task.name(), spec.precision.name(), spec.device.type.name(),
                         std::to_string(spec.rank.value_or(0)), std::to_string(worker.seed)})),
      case_key_(digest({model_key_, key_of_case(spec, resources)})) {}

std::string KeptReference::key_after(std::size_t calls) const {
  return fmt::format("{}-{}.safetensors", case_key_, calls);
}

void KeptReference::adopt(std::span<const Path> output_files) {
  for (std::size_t calls = 0; const Path& file : output_files)
    store_.keep(key_after(++calls), file);
}

void KeptReference::expect_start() {
  if (!store_.has(key_after(1))) worker_.expect_start();
}

Runner::Start KeptReference::start() {
  is_running_ = true;
  calls_asked_ = 0;
  if (worker_.is_running()) worker_.stop();
  return {};
}

void KeptReference::stop() {
  is_running_ = false;
  worker_.stop();
}

void KeptReference::clear_memory() {
  if (!store_.has(key_after(1))) worker_.clear_memory();
}

Runner::Calls KeptReference::call(int count) {
  calls_asked_ += static_cast<std::size_t>(count);
  return {};
}

Runner& KeptReference::running_worker() {
  if (!worker_.is_running()) calls_made_ = worker_.start().first_call ? 1 : 0;
  return worker_;
}

std::optional<Path> KeptReference::outputs() {
  const std::string key = key_after(calls_asked_);
  if (Path file = unused_file_in(scratch_); store_.fetch(key, file)) return file;

  Runner& worker = running_worker();
  for (; calls_made_ < calls_asked_; ++calls_made_) worker.call(1);
  auto file = worker.outputs();
  if (file) store_.keep(key, *file);
  return file;
}

// Its grader keeps the answers, which are far smaller.
void KeptReference::infer(const Path& inputs, const Path& outputs) {
  running_worker().infer(inputs, outputs);
}

void KeptReference::score(const Path& inputs, std::size_t kept, const Path& outputs) {
  const std::string key =
      digest({model_key_, checksum_of(inputs), std::to_string(kept)}) + ".safetensors";
  if (store_.fetch(key, outputs)) return;
  running_worker().score(inputs, kept, outputs);
  store_.keep(key, outputs);
}

}  // namespace mlrace
