// Answers texts, or the files of images or sounds, with a bundle of a whole model.
//   predict DIR EXAMPLE...

#include <future>
#include <iostream>

#include <mlrace/bundle.hpp>

namespace {

void print(const mlrace::Bundle::Answer& answer) {
  if (answer.label) std::cout << *answer.label << ' ';
  if (answer.text) std::cout << *answer.text << ' ';
  if (answer.score) std::cout << *answer.score;
  if (answer.embedding) std::cout << answer.embedding->size() << " values";
  for (const auto& findings : {answer.labels, answer.entities, answer.objects}) {
    for (const auto& one : findings.value_or(std::vector<mlrace::Bundle::Finding>()))
      std::cout << one.label << ' ' << one.text << "; ";
  }
  std::cout << '\n';
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 3) throw std::invalid_argument("usage: predict DIR EXAMPLE...");
  const mlrace::Bundle bundle(arguments[1]);
  if (!bundle.caveat().empty()) std::cerr << bundle.caveat() << '\n';

  // A thread for each, as in a server. One call with all the examples would do as well.
  std::vector<std::future<std::vector<mlrace::Bundle::Answer>>> calls;
  for (const char* example : std::span(arguments + 2, arguments + count))
    calls.push_back(
        std::async(std::launch::async, [&, example] { return bundle.predict({example}); }));
  for (auto& call : calls) print(call.get().front());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
