#include "support/options.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "support/error.hpp"

namespace mlrace {
namespace {

std::int64_t to_integer(std::string_view name, const std::string& text, std::int64_t least,
                        std::int64_t most) {
  const auto number = parse_integer(text);
  if (!number || *number < least || *number > most) {
    throw InputError("--{} cannot be '{}'; give a whole number from {} to {}", name, text, least,
                     most);
  }
  return *number;
}

// "3..20" is 3, 6, 12 and 20.
std::vector<int> to_doublings(std::string_view name, const std::string& text, int most) {
  const std::size_t dots = text.find("..");
  const std::int64_t first = to_integer(name, text.substr(0, dots), 1, most);
  const std::int64_t last =
      dots == std::string::npos ? first : to_integer(name, text.substr(dots + 2), first, most);
  std::vector<int> counts;
  for (std::int64_t count = first; count < last; count *= 2)
    counts.push_back(static_cast<int>(count));
  counts.push_back(static_cast<int>(last));
  return counts;
}

std::string to_choice(std::string_view name, const std::string& text, const Strings& choices) {
  static const std::map<std::string, std::string> synonyms{{"float32", "fp32"},
                                                           {"f32", "fp32"},
                                                           {"float", "fp32"},
                                                           {"float16", "fp16"},
                                                           {"f16", "fp16"},
                                                           {"half", "fp16"},
                                                           {"bfloat16", "bf16"},
                                                           {"mixed-float16", "mixed-fp16"},
                                                           {"mixed-bfloat16", "mixed-bf16"},
                                                           {"md", "markdown"}};
  std::string lower = lowercase(trim(text));
  if (!contains(choices, lower)) std::ranges::replace(lower, '_', '-');
  if (synonyms.contains(lower)) lower = synonyms.at(lower);
  if (!contains(choices, lower)) {
    throw InputError("--{} cannot be '{}'; {}", name, text, suggest(text, choices));
  }
  return lower;
}

template <typename Value, typename Parse>
std::optional<Value> to_quantity(const Options& options, const OptionSpec& option, Parse parse,
                                 std::string_view expected, bool may_be_zero = false) {
  const auto text = options.text(option);
  if (!text) return std::nullopt;
  return options.reading(option, [&] {
    const std::optional<Value> value = parse(*text);
    if (!value || (*value <= Value{} && !may_be_zero)) {
      throw InputError("--{} cannot be '{}'; give {}", option.name, *text, expected);
    }
    return value;
  });
}

template <typename Item>
void add_once(std::vector<Item>& items, Item item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(std::move(item));
}

}  // namespace

Options Options::with(const Options& other) const {
  Options merged = *this;
  if (!other.models.empty()) merged.models = other.models;
  for (const auto& [name, given] : other.given_) {
    if (given.values.empty()) continue;
    Given& held = merged.given_[name];
    held.repeats = given.repeats;
    if (given.repeats == Repeats::replace) held.values.clear();
    held.values.insert(held.values.end(), given.values.begin(), given.values.end());
    merged.origins_.erase(name);
  }
  merged.origins_.insert(other.origins_.begin(), other.origins_.end());
  return merged;
}

void Options::set(const OptionSpec& option, Strings values) {
  given_[std::string(option.name)] = {std::move(values), option.repeats};
}

void Options::erase(const OptionSpec& option) { given_.erase(std::string(option.name)); }

void Options::set_origin(const OptionSpec& option, std::string place) {
  origins_[std::string(option.name)] = std::move(place);
}

Strings Options::all(const OptionSpec& option) const {
  const auto found = given_.find(option.name);
  return found == given_.end() ? Strings{} : found->second.values;
}

std::optional<std::string> Options::text(const OptionSpec& option) const {
  const Strings given = all(option);
  if (given.empty()) return std::nullopt;
  return reading(option, [&] {
    if (std::ranges::count(given, given.front()) != std::ssize(given)) {
      throw InputError("--{} is given as {}; keep one", option.name, enumerate(given));
    }
    return given.front();
  });
}

std::optional<std::int64_t> Options::integer(const OptionSpec& option, std::int64_t least,
                                             std::int64_t most) const {
  const auto given = text(option);
  if (!given) return std::nullopt;
  return reading(option, [&] { return to_integer(option.name, *given, least, most); });
}

std::optional<std::string> Options::choice(const OptionSpec& option, const Strings& choices) const {
  const auto given = text(option);
  if (!given) return std::nullopt;
  return reading(option, [&] { return to_choice(option.name, *given, choices); });
}

std::optional<double> Options::amount(const OptionSpec& option) const {
  return to_quantity<double>(*this, option, parse_amount, "a number above 0, such as 2.50");
}

std::optional<Seconds> Options::duration(const OptionSpec& option) const {
  return to_quantity<Seconds>(*this, option, parse_duration, "a time such as 30s or 2m");
}

std::optional<Bytes> Options::bytes(const OptionSpec& option) const {
  return to_quantity<Bytes>(*this, option, parse_bytes, "a size such as 512M or 8G");
}

std::optional<double> Options::percentage(const OptionSpec& option) const {
  return to_quantity<double>(*this, option, parse_percentage, "a percentage such as 3%",
                             /*may_be_zero=*/true);
}

std::optional<double> Options::fraction(const OptionSpec& option) const {
  return to_quantity<double>(*this, option, parse_fraction, "a fraction such as 0.05, or 5%",
                             /*may_be_zero=*/true);
}

std::vector<int> Options::counts(const OptionSpec& option, int most, int otherwise) const {
  std::vector<int> counts;
  std::set<int> seen;
  reading(option, [&] {
    for (const std::string& item : items(option)) {
      for (const int count : to_doublings(option.name, item, most)) {
        if (seen.insert(count).second) counts.push_back(count);
      }
    }
  });
  return counts.empty() ? std::vector{otherwise} : counts;
}

Strings Options::choices(const OptionSpec& option, const Strings& choices) const {
  Strings chosen;
  reading(option, [&] {
    for (const std::string& item : items(option))
      add_once(chosen, to_choice(option.name, item, choices));
  });
  return chosen.empty() ? Strings{choices.front()} : chosen;
}

Strings Options::items(const OptionSpec& option) const {
  Strings items = split(join(all(option), ","), ',');
  if (items.empty() && has(option)) throw InputError("--{} is empty; give it a value", option.name);
  return items;
}

}  // namespace mlrace
