// A native worker that generates sevens, and notes in native.log how many each call asked for.

#include <fstream>

#include <mlrace/worker.hpp>

namespace {

using namespace mlrace;

class Sevens final : public worker::Runtime {
 public:
  [[nodiscard]] StringMap versions() const override { return {}; }
  [[nodiscard]] Settings effective() const override { return {}; }
  Shapes prepare(std::vector<worker::Input> /*inputs*/) override { return {}; }
  void drop_outputs() override {}
  void step() override {}
  void release() override {}

  void generate(int new_tokens) override {
    std::ofstream("native.log", std::ios::app) << new_tokens << '\n';
    tokens_.assign(static_cast<std::size_t>(new_tokens), 7);
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    return {{"tokens", "I64", {1, std::ssize(tokens_)}, std::as_bytes(std::span(tokens_))}};
  }

 private:
  std::vector<std::int64_t> tokens_;
};

}  // namespace

int main() {
  return worker::serve(
      [](const worker::LoadRequest& /*request*/) { return std::make_unique<Sevens>(); },
      {.tasks = {"generate"}});
}
