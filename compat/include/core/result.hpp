#pragma once

#include "domain/result.hpp"
