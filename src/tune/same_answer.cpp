#include "tune/same_answer.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace mlrace {
namespace {

bool are_near(const Json& expected, const Json& actual, double tolerance) {
  constexpr double kLeastSquare = 1e-6;  // Of a value, so that zeros may be rounded.
  double distance = 0;
  double length = 0;
  for (std::size_t at = 0; at < expected.size(); ++at) {
    if (!actual[at].is_number()) return false;
    distance += std::pow(expected[at].get<double>() - actual[at].get<double>(), 2);
    length += std::pow(expected[at].get<double>(), 2) + kLeastSquare;
  }
  return distance <= tolerance * tolerance * length;
}

bool have_same_findings(const Json& expected, const Json& actual, double tolerance) {
  std::vector<Json> unmatched(actual.begin(), actual.end());
  return std::ranges::all_of(expected, [&](const Json& wanted) {
    const auto found = std::ranges::find_if(
        unmatched, [&](const Json& one) { return has_same_answer(wanted, one, tolerance); });
    if (found == unmatched.end()) return false;
    unmatched.erase(found);
    return true;
  });
}

}  // namespace

bool has_same_answer(const Json& expected, const Json& actual, double tolerance) {
  if (expected.is_number() && actual.is_number()) {
    const double wanted = expected;
    return std::abs(wanted - actual.get<double>()) <= tolerance * std::max(1.0, std::abs(wanted));
  }
  if (expected.is_object() && actual.is_object()) {
    return std::ranges::all_of(expected.get_ref<const Json::object_t&>(), [&](const auto& wanted) {
      return actual.contains(wanted.first) &&
             has_same_answer(wanted.second, actual[wanted.first], tolerance);
    });
  }
  if (!expected.is_array() || !actual.is_array() || expected.empty()) return expected == actual;
  if (expected.size() != actual.size()) return false;
  if (expected.front().is_number()) return are_near(expected, actual, tolerance);
  if (expected.front().is_object()) return have_same_findings(expected, actual, tolerance);
  return std::ranges::equal(expected, actual, [&](const Json& one, const Json& other) {
    return has_same_answer(one, other, tolerance);
  });
}

}  // namespace mlrace
