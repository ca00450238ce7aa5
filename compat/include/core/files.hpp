#pragma once

#include "support/files.hpp"
