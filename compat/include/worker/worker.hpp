#pragma once

#include "../worker.hpp"
