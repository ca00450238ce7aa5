#pragma once

// The internal names that mlrace/worker.hpp brought with it in release 0.2.0.

#include "core/result.hpp"
#include "protocol/tensor_file.hpp"
