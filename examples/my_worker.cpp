// A C++ program as a contender. It adds up the rows of a matrix, as my_worker.py does:
//   mlrace run --stack cpp=./my_worker,python=./my_worker.py --batch 64 --seq 1024

#include <numeric>

#include <mlrace/worker.hpp>

namespace {

using namespace mlrace;

class RowSums final : public worker::Runtime {
 public:
  [[nodiscard]] StringMap versions() const override { return {{"compiler", __VERSION__}}; }
  [[nodiscard]] Settings effective() const override { return {}; }

  void begin_case(const Case& spec) override {
    rows_.assign(static_cast<std::size_t>(spec.batch),
                 std::vector<double>(static_cast<std::size_t>(spec.seq.value_or(1))));
  }

  // With a MODEL, `inputs` holds its tensors, and LoadRequest::model_dir its checkpoint.
  Shapes prepare(std::vector<worker::Input> /*inputs*/) override {
    for (double first = 0; auto& row : rows_) std::iota(row.begin(), row.end(), first++);
    return {};
  }

  void drop_outputs() override { sums_.clear(); }

  void step() override {
    for (const auto& row : rows_) sums_.push_back(std::reduce(row.begin(), row.end()));
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override {
    return {{"output", "F64", {std::ssize(sums_)}, std::as_bytes(std::span(sums_))}};
  }

  void release() override { rows_.clear(); }

 private:
  std::vector<std::vector<double>> rows_;
  std::vector<double> sums_;
};

}  // namespace

int main() {
  const auto load = [](const worker::LoadRequest& /*request*/) {
    return std::make_unique<RowSums>();
  };
  return worker::serve(load, {.tasks = {"forward"}});
}
