#pragma once

#include "domain/plan.hpp"
