#include "common/serve_tasks.hpp"
#include "genai/decoder.hpp"

int main() { return mlrace::worker::serve_tasks(nullptr, mlrace::genai::load_decoder); }
