#pragma once

#include <memory>

#include "domain/pipeline.hpp"
#include "protocol/contender_client.hpp"
#include "workloads/predict/encoded_data.hpp"

namespace mlrace {

/// The graphs of a model's pre- and post-processing, and what runs them.
struct ProcessorGraphs {
  std::unique_ptr<Scratch> scratch;  ///< Null for a model that reads arrays as they are.
  const NativeWorker* runtime = nullptr;
  Path package;
  Path library;
  Path extension;                        ///< Empty unless a graph tokenizes or decodes.
  std::vector<AddedToken> added_tokens;  ///< Those that the encoder would miss.
};

template <typename Rules>
struct Processor {
  Rules rules;
  ProcessorGraphs graphs;
};

// These throw Error if no bundle can do that work.

Processor<Pipeline> export_processor(const Checkpoint& checkpoint, const EncodedData& data,
                                     const Case& spec, const SetupContext& setup);
Processor<GenerationRules> export_text_processor(const Checkpoint& checkpoint, const Case& spec,
                                                 const SetupContext& setup);

/// Has the model's tokenizer write its own files into `folder`, which stays empty if there is none.
/// The model's folder may also hold secrets and training data, under any name.
void save_tokenizer(const Checkpoint& checkpoint, const Path& folder, const SetupContext& setup);

/// Says how the winner is given its batches.
void fit_batches(Pipeline& pipeline, const WorkerSpec& winner, const Stack& stack,
                 const Case& spec);

}  // namespace mlrace
