#include <algorithm>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "domain/precision.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"

namespace mlrace::cli {
namespace {

// The words that may follow the option; none if it takes a file or a figure.
Strings values_of(const OptionSpec& flag, const Catalogue& catalogue) {
  Strings values;
  if (flag == option::kStack) {
    for (const Stack& stack : catalogue.stacks) {
      if (stack.needs) values.push_back(stack.name);
    }
  } else if (flag == option::kSuite) {
    for (const auto& [name, file] : catalogue.suites) values.push_back(name);
  } else if (flag == option::kTask) {
    values = names_of_all(all_tasks());
  } else if (flag == option::kPrecision) {
    values = names_of_all(selectable_precisions());
    values.emplace_back(name_of(Precision::any));
  } else if (flag.placeholder.find('|') != std::string_view::npos) {
    values = split(flag.placeholder.substr(0, flag.placeholder.find('[')), '|');
  }
  return values;
}

Strings operands_of(const Subcommand& command, const Catalogue& catalogue) {
  if (command.operand.name == "MODEL") return catalogue.presets;
  return command.operand.name == "RUN" ? Strings{"last"} : Strings{};
}

std::string for_bash(const Catalogue& catalogue) {
  std::string cases;
  Strings names;
  for (const Subcommand& command : all_commands()) {
    names.push_back(command.name);
    Strings flags{"--help"};
    for (const OptionSpec& flag : command.options) {
      flags.push_back(fmt::format("--{}", flag.name));
      if (flag.is_switch()) continue;
      cases += fmt::format("    '{} --{} '*) words='{}' ;;\n", command.name, flag.name,
                           join(values_of(flag, catalogue), " "));
    }
    cases +=
        fmt::format("    '{0} '*' -'*) words='{1}' ;;\n    '{0} '*) words='{2}' ;;\n", command.name,
                    join(flags, " "), join(operands_of(command, catalogue), " "));
  }
  return fmt::format(R"(_mlrace() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $word" in
{}  esac
  ((COMP_CWORD > 1)) || words='{} --help --version'
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _mlrace mlrace
)",
                     cases, join(names, " "));
}

int completion(const Invocation& invocation) {
  const Strings shells{"bash", "zsh"};
  const std::string shell = lowercase(Path(invocation.operands.front()).filename().string());
  if (!contains(shells, shell)) {
    throw InputError("there is no completion for '{}'; {}", shell, suggest(shell, shells));
  }
  print((shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "") +
        for_bash(invocation.context().catalogue));
  return kSuccess;
}

}  // namespace

Subcommand completion_command() {
  return {"completion",
          "Print the script that lets a shell complete mlrace's words",
          {"SHELL", "bash or zsh", 1, 1},
          {},
          "  source <(mlrace completion bash)",
          completion};
}

}  // namespace mlrace::cli
