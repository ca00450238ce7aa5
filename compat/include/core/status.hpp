#pragma once

#include "domain/status.hpp"
