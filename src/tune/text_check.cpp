#include "tune/text_check.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "agreement/compare_outputs.hpp"
#include "race/worker_pool.hpp"
#include "support/random.hpp"
#include "tasks/inputs.hpp"

namespace mlrace {

TextCheck::TextCheck(const InputRecipe& recipe, const Case& spec, const WorkerSpec& reference,
                     Path scratch, const SetupContext& setup)
    : scratch_(std::move(scratch)), setup_(setup) {
  const auto rows = static_cast<std::size_t>(spec.batch);
  InputRecipe next = recipe;
  Random(recipe.seed).bring_sample_forward(next.texts, std::max(rows, kMostTexts));
  next.texts.resize(std::min(next.texts.size(), std::max(rows, kMostTexts)));
  for (; batches_ * rows < next.texts.size(); ++batches_) {
    write_inputs(next, spec, file("inputs", batches_));
    const auto used = static_cast<std::ptrdiff_t>(rows % next.texts.size());
    std::ranges::rotate(next.texts, next.texts.begin() + used);
  }
  run(reference, spec, "expected");
}

double TextCheck::error_of(const WorkerSpec& worker, const Case& spec) const {
  run(worker, spec, "actual");
  double squares = 0;
  for (std::size_t batch = 0; batch < batches_; ++batch) {
    squares += std::pow(
        relative_error(file("expected", batch), file("actual", batch), file("inputs", batch)), 2);
  }
  return std::sqrt(squares / static_cast<double>(batches_));
}

void TextCheck::run(const WorkerSpec& worker, const Case& spec, std::string_view kind) const {
  WorkerPool pool(setup_.launcher, setup_.host_memory, setup_.plan.timeout, setup_.progress);
  ContenderClient& client = pool.launch("", launch_of(worker, spec)).client;
  client.load(worker, spec).get();
  for (std::size_t batch = 0; batch < batches_; ++batch) {
    client.prepare(spec, file("inputs", batch)).get();
    client.step(1).get();
    client.write_outputs(file(kind, batch));
  }
}

Path TextCheck::file(std::string_view kind, std::size_t batch) const {
  return scratch_ / fmt::format("{}-{}.safetensors", kind, batch);
}

}  // namespace mlrace
