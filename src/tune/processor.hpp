#pragma once

#include <memory>

#include "protocol/contender_client.hpp"
#include "support/json.hpp"
#include "workloads/predict/encoded_data.hpp"

namespace mlrace {

/// A whole model's pre- and post-processing, as a bundle holds it.
struct Processor {
  std::unique_ptr<Scratch> graphs;        ///< Null for a model that reads arrays as they are.
  Json rules;                             ///< What pipeline.json says of it.
  const NativeWorker* runtime = nullptr;  ///< Which runs the graphs.
  Path package;
  Path library;
  Path extension;  ///< Empty unless a graph tokenizes or decodes.
};

/// Throws Error if no bundle can do that work.
Processor export_processor(const Checkpoint& checkpoint, const EncodedData& data, const Case& spec,
                           const SetupContext& setup);

/// The same for a language model, whose `rules` are those of generation.json.
Processor export_text_processor(const Checkpoint& checkpoint, const Path& python, const Case& spec,
                                const SetupContext& setup);

/// Has the model's tokenizer write its own files into `folder`, which stays empty if there is none.
/// The model's folder may also hold secrets and training data, under any name.
void save_tokenizer(const Checkpoint& checkpoint, const Path& folder, const SetupContext& setup);

/// The processor's rules, and how the winner is given its batches.
Json pipeline_for(const Processor& processor, const Head& head, const WorkerSpec& winner,
                  const Stack& stack, const Case& spec);

}  // namespace mlrace
