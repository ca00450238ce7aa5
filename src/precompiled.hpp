// The heavy headers that most of mlrace includes. A source file must still include what it uses.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "domain/catalogue.hpp"
#include "domain/plan.hpp"
#include "domain/run.hpp"
#include "support/json.hpp"
