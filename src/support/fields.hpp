#pragma once

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

// A record lists its fields once, in a static function `fields(self, field)`. support/record.hpp
// walks that list both to write and to read JSON, so a member's name is also its key there.

// NOLINTBEGIN(cppcoreguidelines-macro-usage): C++20 cannot tell the name of a member.
#define MLRACE_ONE_FIELD(unused, self, member) field(BOOST_PP_STRINGIZE(member), (self).member);

/// Some of the fields, within a `fields` that also has others under keys of their own.
#define MLRACE_SOME_FIELDS(...) \
  BOOST_PP_SEQ_FOR_EACH(MLRACE_ONE_FIELD, self, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))

#define MLRACE_FIELDS(...) \
  static void fields(auto& self, auto&& field) { MLRACE_SOME_FIELDS(__VA_ARGS__) }

/// A request to a worker; see docs/protocol.md.
#define MLRACE_REQUEST(name, ...)                                                  \
  static constexpr const char* op = name;                                          \
  static void fields([[maybe_unused]] auto& self, [[maybe_unused]] auto&& field) { \
    __VA_OPT__(MLRACE_SOME_FIELDS(__VA_ARGS__))                                    \
  }
// NOLINTEND(cppcoreguidelines-macro-usage)
