#include <algorithm>
#include <iostream>

#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "machine/topology.hpp"
#include "plan/load_catalogue.hpp"
#include "protocol/forking_launcher.hpp"
#include "report/document.hpp"
#include "support/error.hpp"

namespace mlrace::cli {
namespace {

constexpr std::size_t kHelpWidth = 100;
constexpr std::size_t kNamesWidth = 34;

// CLI11 indents the further lines of a description, but does not break it.
std::string wrapped(std::string_view description) {
  return wrap(std::string(description), 0, {.width = kHelpWidth - kNamesWidth});
}

// Options' values are checked by those who read them, so that all errors have one voice.
void declare(CLI::App& parent, const Subcommand& command) {
  CLI::App* app = parent.add_subcommand(command.name, wrapped(command.summary));
  app->footer("Examples:\n" + command.examples)->allow_extras();
  if (const auto& operand = command.operand; operand.most > 0) {
    app->add_option(operand.name)
        ->description(wrapped(operand.help))
        ->allow_extra_args()
        ->take_all();
  }
  for (const OptionSpec& spec : command.options) {
    const std::string flag = fmt::format("--{}", spec.name);
    CLI::Option* option = spec.is_switch() ? app->add_flag(flag) : app->add_option(flag);
    option->description(wrapped(spec.help))->group(std::string(spec.group))->take_all();
    option->option_text(std::string(spec.placeholder));
  }
}

[[noreturn]] void reject_extra(const std::string& word, const Subcommand& command) {
  if (!word.starts_with('-')) {
    throw InputError("'{}' is one argument too many; see mlrace {} --help", word, command.name);
  }
  Strings flags;
  for (const OptionSpec& option : command.options)
    flags.push_back(fmt::format("--{}", option.name));
  const std::string flag = word.substr(0, word.find('='));
  const std::string hint = suggest(flag, flags);
  throw InputError("unknown option {}; {}", flag,
                   hint.ends_with('?') ? hint : fmt::format("see mlrace {} --help", command.name));
}

Invocation collect(const CLI::App& app, const Subcommand& command, Console& console) {
  Invocation invocation{.console = console};
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") reject_extra(extra, command);
  }
  const auto& operand = command.operand;
  if (operand.most > 0) invocation.operands = app.get_option(operand.name)->results();
  if (std::ssize(invocation.operands) > operand.most) {
    reject_extra(invocation.operands.back(), command);
  }
  if (std::ssize(invocation.operands) < operand.least) {
    throw InputError("{} needs {}; see mlrace {} --help", command.name,
                     operand.least > 1
                         ? count_of(static_cast<std::size_t>(operand.least), operand.name)
                         : "a " + operand.name,
                     command.name);
  }
  for (const OptionSpec& option : command.options) {
    invocation.options.set(option, app.get_option(fmt::format("--{}", option.name))->results());
  }
  return invocation;
}

std::string command_line(const Strings& arguments) {
  std::string line = "mlrace";
  for (const std::string& argument : arguments) line += " " + shell_quote(argument);
  return line;
}

int parse_and_execute(const std::vector<Subcommand>& subcommands, const Strings& arguments) {
  CLI::App app("mlrace finds the fastest correct way to run a model on this machine.", "mlrace");
  app.set_version_flag("--version", "mlrace " MLRACE_VERSION);
  app.get_formatter()->column_width(kNamesWidth);
  app.require_subcommand(0, 1)->footer("Start with: mlrace run distilbert/distilbert-base-uncased");
  Strings names;
  for (const Subcommand& command : subcommands) {
    declare(app, command);
    names.push_back(command.name);
  }
  if (!arguments.empty() && !arguments[0].starts_with('-') && !contains(names, arguments[0])) {
    throw InputError("unknown command '{}'; {}", arguments[0], suggest(arguments[0], names));
  }
  try {
    app.parse(Strings(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadInput;
  }

  const CLI::App& chosen = *app.get_subcommands().front();
  const Subcommand& command = *std::ranges::find(subcommands, chosen.get_name(), &Subcommand::name);
  const CLI::Option* verbose = chosen.get_option_no_throw("--verbose");
  Console console(verbose != nullptr && verbose->count() > 0);
  Invocation invocation = collect(chosen, command, console);
  invocation.command_line = command_line(arguments);
  return command.execute(invocation);
}

int complain(const std::exception& error, int status) {
  std::cerr << "mlrace: " + printable(error.what()) + '\n';
  return status;
}

}  // namespace

Context Invocation::context() const {
  const Paths paths = Paths::locate(own_executable());
  Context context{paths, load_catalogue(paths.data), console, std::make_unique<Launcher>()};
  if (environment_variable("MLRACE_FORK") != "0")
    context.launcher = std::make_unique<ForkingLauncher>(paths.libexec / "worker-keeper", console);
  return context;
}

int dispatch(const std::vector<Subcommand>& subcommands, const Strings& arguments) {
  try {
    return parse_and_execute(subcommands, arguments);
  } catch (const Interrupted& interruption) {
    return complain(interruption, kInterrupted);
  } catch (const InputError& error) {
    return complain(error, kBadInput);
  } catch (const std::exception& error) {
    return complain(error, kFailure);
  }
}

}  // namespace mlrace::cli
