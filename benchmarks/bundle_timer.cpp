// Answers all the lines of FILE, in calls of SIZE, whenever it reads a line. Then it prints one.
//   bundle_timer DIR FILE SIZE

#include <fstream>
#include <iostream>

#include <mlrace/bundle.hpp>

int main(int count, char** arguments) try {
  if (count != 4) throw std::invalid_argument("usage: bundle_timer DIR FILE SIZE");
  const mlrace::Bundle bundle(arguments[1]);
  const std::size_t size = std::stoul(arguments[3]);
  std::vector<std::vector<mlrace::Bundle::Example>> calls(1);
  std::ifstream file(arguments[2]);
  for (std::string line; std::getline(file, line); calls.back().emplace_back(line)) {
    if (calls.back().size() == size) calls.emplace_back();
  }
  for (std::string line; std::getline(std::cin, line); std::cout << '\n' << std::flush) {
    for (const auto& call : calls) static_cast<void>(bundle.predict(call));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
