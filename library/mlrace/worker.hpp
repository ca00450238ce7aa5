#pragma once

// For a program that enters a race: implement mlrace::worker::Runtime, and call serve.

#include "worker/greedy.hpp"
#include "worker/worker.hpp"
