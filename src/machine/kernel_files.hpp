#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/files.hpp"

namespace mlrace {

/// The content of a file in /proc or /sys; empty if it is not there.
std::string read_kernel_file(const Path& path);

/// The number after `key` at the start of a line, as in "VmHWM:   1024 kB".
std::optional<std::uint64_t> number_after(std::string_view text, std::string_view key);

/// The time that a count of the kernel's clock ticks stands for.
Seconds from_ticks(std::uint64_t ticks);

}  // namespace mlrace
