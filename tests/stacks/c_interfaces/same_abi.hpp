#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

// Compares mlrace's declarations of a C interface with those in its maker's header.
namespace mlrace::abi {

/// Specialised for each of our types that stands for one of the maker's.
template <typename Ours, typename Theirs>
constexpr bool kStandsFor = false;

template <typename Ours, typename Theirs>
struct Compare {
  static constexpr bool check() {
    if constexpr (std::is_enum_v<Theirs>) {
      return (std::is_enum_v<Ours> || std::is_integral_v<Ours>) && sizeof(Ours) == sizeof(Theirs);
    } else if constexpr (std::is_integral_v<Ours> && std::is_integral_v<Theirs>) {
      return sizeof(Ours) == sizeof(Theirs) && std::is_signed_v<Ours> == std::is_signed_v<Theirs>;
    } else {
      return std::is_same_v<Ours, Theirs> || kStandsFor<Ours, Theirs>;
    }
  }
};

/// Whether the two types are passed, and mean, the same.
template <typename Ours, typename Theirs>
constexpr bool kSame = Compare<std::remove_cv_t<Ours>, std::remove_cv_t<Theirs>>::check();

template <typename Ours, typename Theirs>
struct Compare<Ours*, Theirs*> {
  static constexpr bool check() { return kSame<Ours, Theirs>; }
};

template <typename Result, typename... Ours, typename TheirResult, typename... Theirs,
          bool kNoexcept>
  requires(sizeof...(Ours) == sizeof...(Theirs))
struct Compare<Result(Ours...), TheirResult(Theirs...) noexcept(kNoexcept)> {
  static constexpr bool check() {
    return kSame<Result, TheirResult> && (kSame<Ours, Theirs> && ...);
  }
};

template <typename Result, typename... Ours, typename TheirResult, typename... Theirs>
struct Compare<Result(Ours..., ...), TheirResult(Theirs..., ...)> {
  static constexpr bool check() { return kSame<Result(Ours...), TheirResult(Theirs...)>; }
};

/// The code that a table of TypeCode gives `dtype`.
template <typename Table>
constexpr int code_of(const Table& types, std::string_view dtype) {
  for (const auto& type : types) {
    if (dtype == type.dtype) return type.code;
  }
  return -1;
}

}  // namespace mlrace::abi

#define STANDS_FOR(Ours, Theirs) \
  template <>                    \
  constexpr bool mlrace::abi::kStandsFor<Ours, Theirs> = true

#define SAME_RECORD(Ours, Theirs) \
  STANDS_FOR(Ours, Theirs);       \
  static_assert(sizeof(Ours) == sizeof(Theirs))

#define SAME_MEMBER(Ours, ours, Theirs, theirs)                     \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                mlrace::abi::kSame<decltype(Ours::ours), decltype(Theirs::theirs)>)

#define SAME_FUNCTION(ours, theirs) \
  static_assert(mlrace::abi::kSame<decltype(ours)::Signature, decltype(theirs)>)
