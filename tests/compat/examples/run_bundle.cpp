// Runs what `mlrace tune` made, on stand-in inputs of the shape that it was tuned for.
//   run_bundle DIR [CALLS]

#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <iostream>
#include <numeric>

#include <mlrace/bundle.hpp>

namespace {

void run(const char* folder, int calls) {
  mlrace::Bundle bundle(folder);

  // An application would take its tokens from the files in bundle.tokenizer().
  std::deque<std::vector<std::int64_t>> integers;
  std::deque<std::vector<float>> floats;
  std::map<std::string, mlrace::Bundle::Input> inputs;
  for (const auto& [name, takes_integers, shape] : bundle.inputs()) {
    const auto count = std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
    if (takes_integers) {
      inputs[name] = {shape, integers.emplace_back(count, name == "token_type_ids" ? 0 : 1)};
    } else {
      inputs[name] = {shape, floats.emplace_back(count, 0.5F)};
    }
  }

  const mlrace::Bundle::Output output = bundle.run(inputs);
  std::cout << output.values.size() << " values, of which the first is " << output.values[0]
            << '\n';

  std::vector<double> times;
  for (int call = 0; call < calls; ++call) {
    const auto start = std::chrono::steady_clock::now();
    bundle.run(inputs);
    const auto time = std::chrono::steady_clock::now() - start;
    times.push_back(std::chrono::duration<double, std::milli>(time).count());
  }
  std::ranges::sort(times);
  std::cout << times.at(times.size() / 2) << " ms a call; tune measured " << bundle.measured_ms()
            << " ms\n";
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 2) throw std::invalid_argument("usage: run_bundle DIR [CALLS]");
  run(arguments[1], count > 2 ? std::max(1, std::stoi(arguments[2])) : 20);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
