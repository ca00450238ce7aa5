#include "app/predict.hpp"

#include <limits>

#include "cli/command.hpp"
#include "cli/output.hpp"

namespace mlrace::cli {
namespace {

constexpr OptionSpec kOutputsOption{"outputs", "", "Output",
                                    "Also print the values behind each answer, such as its logits"};

constexpr OptionSpec kPromptOption{"prompt", "NAME", "Embedders",
                                   "Which saved prompt goes before each text (default: as tuned)"};
constexpr OptionSpec kStreamOption{"stream", "", "Language models",
                                   "Print plain text as it comes, in place of JSON"};
constexpr OptionSpec kNewTokensOption{"new-tokens", "N", "Language models",
                                      "The most tokens of an answer (default: as tuned)"};

int predict(const Invocation& invocation) {
  const Strings& operands = invocation.operands;
  const PredictRequest request{
      user_path(operands.front()),
      {operands.begin() + 1, operands.end()},
      invocation.options.has(kOutputsOption),
      invocation.options.has(kStreamOption),
      invocation.options.integer(kNewTokensOption, 1, std::numeric_limits<int>::max()),
      invocation.options.text(kPromptOption)};
  const std::size_t refused = stream_answers(request, print, invocation.console);
  if (refused == 0) return kSuccess;
  throw Error("{} got no answer; see the lines with an error", count_of(refused, "example"));
}

}  // namespace

Subcommand predict_command() {
  return {
      "predict",
      "Answer texts, images or sounds with a bundle, as lines of JSON",
      {"DIR", "A bundle, and then files of texts, or images or sounds (default: standard input)", 1,
       std::numeric_limits<int>::max()},
      {kOutputsOption, kPromptOption, kStreamOption, kNewTokensOption},
      "  echo 'A fine film.' | mlrace predict bundle\n"
      "  echo 'What is a tide?' | mlrace predict bundle --stream --new-tokens 200\n"
      "  mlrace predict bundle photos/*.jpg",
      predict};
}

}  // namespace mlrace::cli
