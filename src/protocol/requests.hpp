#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/fields.hpp"
#include "support/files.hpp"

/// What mlrace asks of a contender, once it has loaded its model. See docs/protocol.md.
namespace mlrace::request {

struct Prepare {
  int batch = 1;
  std::optional<int> seq;
  std::optional<int> new_tokens;
  std::optional<Path> inputs;
  std::vector<Path> batches;
  MLRACE_REQUEST("prepare", batch, seq, new_tokens, inputs, batches)
};

struct Step {
  int calls = 1;
  MLRACE_REQUEST("step", calls)
};

struct Outputs {
  Path path;
  MLRACE_REQUEST("outputs", path)
};

struct Infer {
  Path inputs;
  Path path;
  MLRACE_REQUEST("infer", inputs, path)
};

struct Score {
  Path inputs;
  std::size_t kept = 0;
  Path path;
  MLRACE_REQUEST("score", inputs, kept, path)
};

struct Outline {
  bool first_token = false;
  MLRACE_REQUEST("outline", first_token)
};

struct Profile {
  bool first_token = false;
  Path path;
  MLRACE_REQUEST("profile", first_token, path)
};

struct Watch {
  Path path;
  MLRACE_REQUEST("watch", path)
};

struct Seal {
  MLRACE_REQUEST("seal")
};

struct Release {
  MLRACE_REQUEST("release")
};

}  // namespace mlrace::request
