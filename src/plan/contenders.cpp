#include "plan/contenders.hpp"

#include <algorithm>
#include <utility>

#include <unistd.h>

#include "formats/manifest.hpp"
#include "models/table.hpp"
#include "plan/precisions.hpp"
#include "plan/server_url.hpp"
#include "support/error.hpp"
#include "support/paths.hpp"
#include "tasks/run_options.hpp"
#include "tasks/table.hpp"

namespace mlrace {
namespace {

using Contenders = std::vector<Contender>;

// "NAME=REST" as its two parts; the name is empty if there is no separator.
std::pair<std::string, std::string> split_name(const std::string& text, char separator) {
  const std::size_t at = text.find(separator, 1);
  if (at == std::string::npos) return {"", text};
  return {std::string(trim(text.substr(0, at))), std::string(trim(text.substr(at + 1)))};
}

bool is_script(const std::string& text) {
  std::error_code ignored;
  // A program is named by a path, so that none can be taken for a stack.
  const bool is_program =
      text.find('/') != std::string::npos && access(user_path(text).c_str(), X_OK) == 0;
  return (text.ends_with(".py") || is_program) &&
         std::filesystem::is_regular_file(user_path(text), ignored);
}

// A folder that is named like a stack needs a slash, unless that stack is for bundles anyway.
bool is_bundle(const std::string& text, const Catalogue& catalogue) {
  std::error_code ignored;
  return !text.empty() && exists(user_path(text) / kManifestFile, ignored) &&
         (text == Catalogue::kBundle ||
          std::ranges::count(catalogue.stacks, text, &Stack::name) == 0);
}

Strings names_in(const Contenders& contenders) {
  Strings names;
  for (const Contender& contender : contenders) names.push_back(contender.name);
  return names;
}

// The stack that runs the user's export at this path, if it is named like one.
const Stack* reader_of(const std::string& path, const Catalogue& catalogue) {
  const std::string extension = lowercase(Path(path).extension().string());
  const auto found = std::ranges::find_if(catalogue.stacks, [&](const Stack& stack) {
    return stack.native && !extension.empty() && stack.native->extension == extension;
  });
  return found == catalogue.stacks.end() ? nullptr : &*found;
}

Contender contender_for(const std::string& what, const Catalogue& catalogue) {
  if (is_url(what)) return contender_at_url(what);
  if (is_script(what)) {
    const auto stack = what.ends_with(".py") ? Catalogue::kScript : Catalogue::kProgram;
    return {Path(what).stem(), std::string(stack), user_path(what)};
  }
  if (is_bundle(what, catalogue)) {
    const Path folder = (user_path(what) / "").lexically_normal().parent_path();
    return {.name = folder.filename(), .stack = std::string(Catalogue::kBundle), .bundle = folder};
  }
  if (const Stack* reader = reader_of(what, catalogue)) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(user_path(what), ignored))
      throw InputError("there is no file {}; check the path", what);
    return {.name = Path(what).stem(),
            .stack = reader->name,
            .precision = Precision::unknown,
            .graph = user_path(what)};
  }
  if (what.ends_with(".py")) throw InputError("there is no Python file {}; check the path", what);
  if (what.find('/') != std::string::npos)
    throw InputError(
        "there is no program {}; check the path, and that it is executable or a bundle", what);
  const Stack& stack = catalogue.stack(what);
  if (stack.name == Catalogue::kUrl) throw InputError("write --stack NAME=http://HOST:PORT/v1");
  if (stack.name == Catalogue::kBundle)
    throw InputError("there is no bundle here; write --stack NAME=FOLDER");
  if (!stack.needs) throw InputError("your own code needs its file; write --stack NAME=FILE.py");
  return {stack.name, stack.name};
}

// "WHAT" or "WHAT@PRECISION". A path may hold an @ of its own.
Contender contender_at_precision(const std::string& text, const Catalogue& catalogue) {
  const std::size_t at = text.rfind('@');
  if (at == std::string::npos || at == 0 || is_script(text) ||
      text.find_first_of("/.:", at) != std::string::npos) {
    return contender_for(text, catalogue);
  }
  Contender contender = contender_for(std::string(trim(text.substr(0, at))), catalogue);
  if (contender.graph || contender.bundle)
    throw InputError("a file has its own precision; drop the {}", text.substr(at));
  const std::string word = lowercase(trim(text.substr(at + 1)));
  contender.precision = precision_named(word, catalogue.stack(contender.stack));
  contender.name += "@" + word;
  return contender;
}

void enter(const std::string& item, const Catalogue& catalogue, Contenders& contenders) {
  const bool is_bare = is_script(item) || is_url(item.substr(0, item.find('=')));
  const auto [name, what] = is_bare ? std::pair{std::string(), item} : split_name(item, '=');
  Contender contender = contender_at_precision(what, catalogue);
  const Strings taken = names_in(contenders);
  if (contains(taken, name)) throw InputError("two contenders are named '{}'; rename one", name);
  const std::string base = name.empty() ? contender.name : name;
  contender.name = base;
  for (int copy = 2; contains(taken, contender.name); ++copy) {
    contender.name = fmt::format("{}-{}", base, copy);
  }
  contenders.push_back(contender);
  require_few_enough(contenders);
}

Strings items_in(const std::string& list) {
  // A comma may belong to a file's name.
  const bool is_one_file = is_script(list) || (is_script(split_name(list, '=').second) &&
                                               list.find(',') > list.find('='));
  return is_one_file ? Strings{list} : split(list, ',');
}

bool is_all(const std::string& item) { return lowercase(item) == Catalogue::kAll; }

void enter_list(const std::string& list, const Catalogue& catalogue, Contenders& contenders) {
  for (const std::string& item : items_in(list)) {
    if (!is_all(item)) enter(item, catalogue, contenders);
  }
}

// The contender that "NAME:REST" addresses, and the rest.
std::pair<Contender&, std::string> addressed(const OptionSpec& flag, const std::string& text,
                                             std::string_view form, Contenders& contenders) {
  const auto [name, rest] = split_name(text, ':');
  if (name.empty()) throw InputError("--{} cannot be '{}'; write NAME:{}", flag.name, text, form);
  auto found = std::ranges::find(contenders, name, &Contender::name);
  if (found == contenders.end() && std::ranges::count(contenders, name, &Contender::base_name) == 1)
    found = std::ranges::find(contenders, name, &Contender::base_name);
  if (found == contenders.end()) {
    throw InputError("--{} names '{}', which is not in the race; {}", flag.name, name,
                     suggest(name, names_in(contenders)));
  }
  return {*found, rest};
}

void set_option(const std::string& text, const Catalogue& catalogue, Contenders& contenders) {
  const auto [contender, assignment] = addressed(option::kSet, text, "KEY=VALUE", contenders);
  const auto [key, value] = split_name(assignment, '=');
  if (key.empty()) throw InputError("--set cannot be '{}'; write NAME:KEY=VALUE", text);
  if (contender.script) {
    contender.options[key] = value;
    return;
  }
  const Stack& stack = catalogue.stack(contender.stack);
  const auto known = stack.options.find(key);
  if (known == stack.options.end()) {
    Strings keys;
    for (const auto& [name, values] : stack.options) keys.push_back(name);
    throw InputError("{} has no option '{}'; {}", stack.name, key,
                     keys.empty() ? "it takes none" : suggest(key, keys));
  }
  if (known->second.empty()) {
    contender.options[key] = key == "program" || key == "draft" ? user_path(value).string() : value;
    return;
  }
  if (!contains(known->second, lowercase(value))) {
    throw InputError("{}'s {} cannot be '{}'; {}", stack.name, key, value,
                     suggest(value, known->second));
  }
  contender.options[key] = lowercase(value);
}

// A plain name or version, which the installer cannot take for an option or an address.
bool is_requirement_word(std::string_view word) {
  const std::string lower = lowercase(word);
  return !word.empty() && word.front() != '-' &&
         lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_+*!") == std::string::npos;
}

void pin_package(const std::string& text, const Catalogue& catalogue, Contenders& contenders) {
  const auto [contender, pin] = addressed(option::kPin, text, "PACKAGE==VERSION", contenders);
  const std::size_t at = pin.find("==");
  if (at == std::string::npos || !is_requirement_word(pin.substr(0, at)) ||
      !is_requirement_word(pin.substr(at + 2))) {
    throw InputError("--pin cannot be '{}'; write NAME:PACKAGE==VERSION", text);
  }
  if (contender.url || contender.bundle)
    throw InputError("{} is your own server; drop the --pin", contender.name);
  if (contender.script || contender.python) {
    throw InputError("{} runs in your own Python, where mlrace installs nothing; drop the --pin",
                     contender.name);
  }
  // If a native stack's graph is exported in another environment, a pin reaches only its runtime.
  const Stack& stack = catalogue.stack(contender.stack);
  if (stack.native && stack.needs &&
      stack.native->steps.front().needs.environment != stack.needs->environment) {
    const Strings& own = catalogue.environments.at(stack.needs->environment).packages;
    if (!contains(own, lowercase(pin.substr(0, at)))) {
      throw InputError("--pin {} would not affect {}; pin only {}", pin, contender.name,
                       enumerate(own));
    }
  }
  // The later of two pins stands, as a flag's does over a plan's.
  std::erase_if(contender.pins, [&](const std::string& earlier) {
    return lowercase(earlier).starts_with(lowercase(pin.substr(0, at + 2)));
  });
  contender.pins.push_back(pin);
}

void assign_pythons(const Strings& texts, Contenders& contenders) {
  std::optional<std::string> shared;
  for (const std::string& text : texts) {
    const std::string name = split_name(text, ':').first;
    if (!name.empty() && name.find('/') == std::string::npos) {
      const auto [contender, path] = addressed(option::kPython, text, "PATH", contenders);
      contender.python = find_python(path);
    } else if (std::exchange(shared, find_python(text))) {
      throw InputError("--python is given twice for all contenders; write NAME:PATH for one");
    }
  }
  for (Contender& contender : contenders) {
    if (!contender.python) contender.python = shared;
  }
}

bool can_run(const Stack& stack, const Case& step) {
  return stack.needs && contains(stack.tasks, step.task) && contains(stack.apis, step.api) &&
         contains(stack.devices, step.device.type);
}

// JAX has a high-level API only through Keras, so there the defaults of every task are drawn on.
bool is_default(const Stack& stack, const Case& step) {
  if (!can_run(stack, step)) return false;
  const bool is_usual =
      step.api == Api::low ? contains(stack.default_for, step.task) : !stack.default_for.empty();
  return is_usual || (step.on_gpu() && contains(stack.default_on_gpu, step.task));
}

// Enters the stacks that suit some step, unless they are there; a model may overrule that.
template <typename Suits>
void enter_those_that(Suits suits, const Catalogue& catalogue, std::span<const Case> steps,
                      std::span<const Model> models, Contenders& contenders) {
  for (const Stack& stack : catalogue.stacks) {
    const bool suits_a_step =
        std::ranges::any_of(steps, [&](const Case& step) { return suits(stack, step); });
    const auto is_of_its_kind = [&](const Case& step) {
      return definition_of(step.task).is_for(stack);
    };
    if (std::ranges::none_of(steps, is_of_its_kind)) continue;
    const auto suits_model = [&](const Model& model) {
      return source_of(model).races_by_default(stack, model).value_or(suits_a_step);
    };
    const bool is_wanted = models.empty() ? suits_a_step : std::ranges::any_of(models, suits_model);
    if (is_wanted && !contains(names_in(contenders), stack.name))
      enter(stack.name, catalogue, contenders);
  }
}

}  // namespace

std::string find_python(const std::string& text) {
  std::error_code ignored;
  Path python = user_path(text);
  if (text.find('/') == std::string::npos) python = find_program(text).value_or(python);
  if (std::filesystem::is_directory(python, ignored)) python /= "bin/python";
  if (access(python.c_str(), X_OK) != 0) {
    throw InputError("cannot run the Python {}: {}; give an interpreter or an environment's folder",
                     python.string(), last_system_error());
  }
  return python;
}

bool asks_for_all_stacks(const Options& options) {
  return std::ranges::any_of(options.all(option::kStack), [](const std::string& list) {
    return std::ranges::any_of(items_in(list), is_all);
  });
}

Contenders plan_contenders(const Options& options, const Catalogue& catalogue,
                           std::span<const Case> steps, std::span<const Model> models) {
  Contenders contenders;
  const auto for_each = [&](const OptionSpec& flag, auto apply) {
    for (const std::string& text : options.all(flag)) {
      options.reading(flag, [&] { apply(text, catalogue, contenders); });
    }
  };
  for_each(option::kStack, enter_list);
  if (!options.has(option::kStack)) {
    enter_those_that(is_default, catalogue, steps, models, contenders);
  } else if (asks_for_all_stacks(options)) {
    enter_those_that(can_run, catalogue, steps, models, contenders);
  }
  if (contenders.empty()) throw InputError("--stack is empty; see mlrace stacks for the choices");

  options.reading(option::kPython,
                  [&] { assign_pythons(options.all(option::kPython), contenders); });
  for_each(option::kSet, set_option);
  for_each(option::kPin, pin_package);
  return contenders;
}

}  // namespace mlrace
