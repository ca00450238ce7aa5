#pragma once

#include <string>
#include <string_view>

#include "process/command.hpp"

namespace mlrace {

// No child inherits a variable that holds a token or a key. One that needs it is handed it.

/// Treats this variable as a secret too, for every child that starts from now on.
void add_secret(std::string name);

/// Lets the command have the secrets whose names start with `prefix`.
void hand_secrets(Command& command, std::string_view prefix);

/// Keeps from the command each secret that it was not handed.
void withhold_secrets(Command& command);

}  // namespace mlrace
