#include "workloads/encode.hpp"

namespace mlrace {
namespace {

void note_skipped_files(std::size_t count, Strings names, const DataSource& source,
                        Progress& progress) {
  if (count == 0) return;
  if (count > names.size()) names.push_back(fmt::format("{} more", count - names.size()));
  progress.note(fmt::format("Skipped {} of {}, of a type that the model does not read: {}",
                            count_of(count, "file"), source.name, enumerate(names)));
}

}  // namespace

EncodeReply encode_examples(const Encode& request, const Checkpoint& checkpoint,
                            const SetupContext& setup, PythonPool& pythons) {
  const DataSource source = setup.plan.data.value_or(DataSource());
  setup.progress.stage(fmt::format("Reading {} for {}", source.name, checkpoint.name));
  EncodeReply reply;
  while (!reply.done) {
    reply = pythons.ask<EncodeReply>(checkpoint, request);
    setup.progress.detail(count_of(reply.examples, "example"));
  }
  reply.encoding.name = source.name;
  note_skipped_files(reply.skipped, reply.first_skipped, source, setup.progress);
  return reply;
}

}  // namespace mlrace
