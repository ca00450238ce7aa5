#pragma once

#include "support/names.hpp"
