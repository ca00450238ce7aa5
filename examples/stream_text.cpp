// Prints a language model's text as it comes.
//   stream_text BUNDLE PROMPT
#include <iostream>
#include <span>

#include <mlrace/bundle.hpp>

int main(int count, char** values) try {
  const std::span arguments(values, static_cast<std::size_t>(count));
  if (arguments.size() != 3) {
    std::cerr << "usage: stream_text BUNDLE PROMPT\n";
    return 2;
  }
  const mlrace::Bundle bundle(arguments[1]);
  bundle.generate(arguments[2], [](std::string_view piece) {
    return static_cast<bool>(std::cout << piece << std::flush);
  });
  std::cout << '\n';
} catch (const mlrace::BundleError& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
