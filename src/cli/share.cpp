#include "app/results.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "exchange/redact.hpp"

namespace mlrace::cli {
namespace {

constexpr OptionSpec kWithTags{"with-tags", "", "Output", "Keep the run's tags and commits"};

int share(const Invocation& invocation) {
  const Context context = invocation.context();
  const Output output(invocation.options, context, Format::json);
  Run run = find_run(invocation.operands.front(), Detail::samples, context);
  if (!invocation.options.has(kWithTags)) run = without_tags(std::move(run));
  output.deliver(redact(run, Identity::detect()));
  context.progress.note(
      "The names of your models and contenders stay in; read it before you publish it");
  return kSuccess;
}

}  // namespace

Subcommand share_command() {
  OptionSpec format = option::kFormat;
  format.help = "How to print (default: json, or by --output's extension)";
  return {"share",
          "Write a run for publishing, without user names, hosts, folders or tokens",
          {"RUN", kRunHelp, 1, 1},
          {kWithTags, format, option::kOutput},
          "  mlrace share last --output result.json\n"
          "  mlrace share last --output result.html",
          share};
}

}  // namespace mlrace::cli
