#pragma once

#include <optional>
#include <string>

#include "data/dataset.hpp"
#include "workloads/data_files.hpp"

namespace mlrace {

/// Has a model's preprocessor write the user's examples into the folder `output`.
struct Encode {
  Rows rows;
  std::optional<int> max_tokens;
  bool keeps_raw = false;
  Path output;
  std::optional<std::string> prompt_name;
  std::size_t spare = 0;  ///< Beyond the limit, to calibrate on.
  bool for_training = false;

  static inline const char* const op = "encode";
  static void fields(auto& self, auto&& field) {
    Rows::fields(self.rows, field);
    MLRACE_SOME_FIELDS(max_tokens, keeps_raw, output, prompt_name, spare, for_training)
  }
};

/// What it has written so far.
struct EncodeReply {
  bool done = false;
  std::size_t examples = 0;
  Seconds seconds_each{};
  std::size_t skipped = 0;
  Strings first_skipped;
  Encoding encoding;

  static void fields(auto& self, auto&& field) {
    MLRACE_SOME_FIELDS(done, examples, seconds_each, skipped, first_skipped)
    Encoding::fields(self.encoding, field);
  }
};

/// Asks until all is written. Throws InputError.
EncodeReply encode_examples(const Encode& request, const Checkpoint& checkpoint,
                            const SetupContext& setup, PythonPool& pythons);

}  // namespace mlrace
