#include "support/json.hpp"

#include <utility>
#include <vector>

#include <fmt/format.h>

#include "support/text.hpp"

namespace mlrace {

namespace {

// Listens to the library's parser, keeps nothing, and stops it at the first limit that is passed.
// Copying and printing a value recurse, and looking up a key takes a pass over its object.
class LimitChecker final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return count_value(); }
  bool boolean(bool /*value*/) override { return count_value(); }
  bool number_integer(number_integer_t /*value*/) override { return count_value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count_value(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
    return count_value();
  }
  bool string(string_t& /*value*/) override { return count_value(); }
  bool binary(binary_t& /*value*/) override { return count_value(); }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& /*name*/) override {
    return ++keys_.back() <= kMostKeys ||
           refuse(fmt::format("an object has more than {} keys", kMostKeys));
  }

  // The library's account has the line and column, after an id in brackets.
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    constexpr std::size_t kLongest = 160;
    const std::string_view message = error.what();
    fault = {shorten(trim(message.substr(message.find(']') + 1)), kLongest)};
    return false;
  }

  std::optional<JsonFault> fault;

 private:
  static constexpr std::size_t kDeepest = 100;
  static constexpr int kMostKeys = 32'768;
  static constexpr int kMostValues = 10'000'000;

  // Each value but the first of its array or object, so that nesting does not count twice.
  bool count_value() {
    if (std::exchange(is_first_, false) || ++values_ <= kMostValues) return true;
    return refuse(fmt::format("it has more than {} values", kMostValues));
  }

  bool open() {
    if (keys_.size() == kDeepest)
      return refuse(fmt::format("it is nested more than {} deep", kDeepest));
    if (!count_value()) return false;
    keys_.push_back(0);
    is_first_ = true;
    return true;
  }

  bool close() {
    keys_.pop_back();
    is_first_ = false;
    return true;
  }

  bool refuse(std::string cause) {
    fault = {std::move(cause), true};
    return false;
  }

  std::vector<int> keys_;  // Of each open object or array.
  int values_ = 0;
  bool is_first_ = true;
};

}  // namespace

std::optional<JsonFault> find_json_fault(std::string_view text) {
  LimitChecker checker;
  Json::sax_parse(text, &checker);
  return checker.fault;
}

Json parse_json(std::string_view text) {
  if (find_json_fault(text)) return Json::value_t::discarded;
  // An ordered object looks for each new key among all the earlier ones, and a sorted one does not.
  return nlohmann::json::parse(text);
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace mlrace
