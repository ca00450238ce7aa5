#include "common/decoder.hpp"

#include <utility>
#include <vector>

namespace mlrace::worker {
namespace {

class Generation final : public Runtime {
 public:
  explicit Generation(std::unique_ptr<Decoder> decoder) : decoder_(std::move(decoder)) {}

  [[nodiscard]] StringMap versions() const override { return decoder_->versions(); }
  [[nodiscard]] Settings effective() const override { return decoder_->effective(); }

  void begin_case(const Case& spec) override {
    capacity_.added = static_cast<std::size_t>(spec.new_tokens.value_or(1));
  }

  Shapes prepare(std::vector<Input> inputs) override {
    const Input& prompt = input_named(inputs, "input_ids");
    const auto tokens = prompt.values<std::int64_t>();
    prompt_.assign(tokens.begin(), tokens.end());
    capacity_.rows = static_cast<std::size_t>(prompt.shape.at(0));
    capacity_.prompt = prompt_.size() / capacity_.rows;
    decoder_->reserve(capacity_);
    return {{prompt.name, prompt.shape}};
  }

  void drop_outputs() override {}

  void step() override { throw Unsupported("this graph only generates"); }

  void generate(int new_tokens) override {
    greedy_.begin(capacity_.rows, new_tokens);
    std::vector<std::int64_t> tokens(capacity_.rows);
    for (int position = 0; position < new_tokens; ++position) {
      const Decoder::Logits logits =
          position == 0 ? decoder_->prefill(prompt_, 1) : decoder_->advance(tokens);
      const std::size_t vocabulary = logits.size() / capacity_.rows;
      for (std::size_t row = 0; row < capacity_.rows; ++row)
        tokens[row] = greedy_.choose(row, position, logits.subspan(row * vocabulary, vocabulary));
    }
  }

  Input score(Decoder::Tokens tokens, std::size_t kept) override {
    Input scored{"logits", "F32"};
    try {
      decoder_->reserve({1, tokens.size(), 1});
      const Decoder::Logits logits = decoder_->prefill(tokens, kept);
      const auto* bytes = reinterpret_cast<const char*>(logits.data());
      scored.shape = {static_cast<std::int64_t>(kept),
                      static_cast<std::int64_t>(logits.size() / kept)};
      scored.data.assign(bytes, bytes + logits.size_bytes());
    } catch (const Unsupported&) {
      decoder_->reserve(capacity_);  // The case goes on without a perplexity.
      throw;
    }
    decoder_->reserve(capacity_);
    return scored;
  }

  [[nodiscard]] std::vector<TensorView> outputs() const override { return greedy_.outputs(); }

  [[nodiscard]] Profiler* profiler() const override { return decoder_->profiler(); }

  std::vector<TensorView> watch() override { return decoder_->watch(prompt_); }

  void release() override {
    greedy_ = {};
    decoder_->release();
  }

 private:
  std::unique_ptr<Decoder> decoder_;
  Decoder::Capacity capacity_;
  std::vector<std::int64_t> prompt_;
  Greedy greedy_;
};

}  // namespace

std::unique_ptr<Runtime> generating_with(std::unique_ptr<Decoder> decoder) {
  return std::make_unique<Generation>(std::move(decoder));
}

Decoder::Logits last_positions(const TensorView& logits, std::size_t kept, Input& spare) {
  if (logits.shape.size() != 3 || std::cmp_less(logits.shape[1], kept))
    throw Unsupported("the graph gives too few logits");
  if (logits.dtype != "F32" && !logits.dtype.ends_with("F16"))
    throw Unsupported("the graph's logits are " + logits.dtype);
  const auto rows = static_cast<std::size_t>(logits.shape[0]);
  const std::size_t row_size = logits.data.size() / rows;
  const std::size_t kept_size = row_size / static_cast<std::size_t>(logits.shape[1]) * kept;
  if (logits.dtype == "F32" && (rows == 1 || kept_size == row_size)) {
    const auto last = logits.data.last(rows * kept_size);
    return {reinterpret_cast<const float*>(last.data()), last.size() / sizeof(float)};
  }
  spare = {logits.name, logits.dtype};
  for (std::size_t row = 1; row <= rows; ++row) {
    const auto* first = reinterpret_cast<const char*>(&logits.data[row * row_size - kept_size]);
    spare.data.insert(spare.data.end(), first, first + kept_size);
  }
  spare.convert_to("F32");
  return spare.values<float>();
}

}  // namespace mlrace::worker
