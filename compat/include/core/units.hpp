#pragma once

#include "support/units.hpp"
