#include "common/serve_tasks.hpp"
#include "llama/decoder.hpp"

int main() { return mlrace::worker::serve_tasks(nullptr, mlrace::llama::load_decoder); }
