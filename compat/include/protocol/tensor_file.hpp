#pragma once

#include "formats/tensor_file.hpp"
