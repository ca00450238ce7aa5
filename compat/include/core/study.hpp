#pragma once

#include "domain/study.hpp"
