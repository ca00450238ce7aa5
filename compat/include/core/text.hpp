#pragma once

#include "support/text.hpp"
