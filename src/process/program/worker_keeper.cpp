// A forked worker's parent turns into this program, whose argument is that worker's id.

#include <span>

#include "process/keeper.hpp"
#include "support/units.hpp"

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  const auto worker = argc == 2 ? mlrace::parse_integer(arguments[1]) : std::nullopt;
  if (!worker) return 2;
  mlrace::keep(static_cast<pid_t>(*worker));
}
