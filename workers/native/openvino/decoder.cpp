#include "common/decoder_inputs.hpp"
#include "openvino/compiler.hpp"
#include "openvino/runtime.hpp"
#include "openvino/tensors.hpp"
#include "support/units.hpp"

namespace mlrace::openvino {
namespace {

worker::LoadRequest for_any_shape(worker::LoadRequest request) {
  std::erase_if(request.options,
                [](const auto& option) { return option.first != worker::kProfileOption; });
  request.options["shapes"] = "dynamic";
  return request;
}

class StatefulDecoder final : public worker::Decoder {
 public:
  explicit StatefulDecoder(const worker::LoadRequest& request)
      : compiler_(for_any_shape(request), {}),
        api_(compiler_.api()),
        compiled_(compiler_.compiled_for({})),
        inputs_(compiler_.parameters().size()) {}

  [[nodiscard]] StringMap versions() const override { return {{"openvino", compiler_.version()}}; }

  [[nodiscard]] Settings effective() const override {
    Settings settings = compiler_.settings();
    const std::string type = api_.text(kGetProperty, compiled_.get(), "KV_CACHE_PRECISION");
    const std::size_t digits = type.find_first_of("123456789");  // As in u8 or bf16.
    if (digits != std::string::npos)
      settings["cache_bits"] = parse_integer(type.substr(digits)).value_or(0);
    return settings;
  }

  void reserve(const Capacity& capacity) override {
    rows_ = static_cast<std::int64_t>(capacity.rows);
  }

  void release() override { request_.reset(); }

  // The C interface cannot reset a request's state, but a new request starts without any.
  Logits prefill(Tokens prompts, std::size_t kept) override {
    request_.reset();
    request_ = api_.make(kCreateRequest, kFreeRequest, compiled_.get());
    past_ = 0;
    return run(prompts, kept);
  }

  Logits advance(Tokens tokens) override { return run(tokens, 1); }

  [[nodiscard]] worker::Profiler* profiler() const override { return compiler_.profiler(); }

  std::vector<TensorView> watch(Tokens prompts) override {
    prefill(prompts, 1);
    std::vector<TensorView> tensors;
    for (const std::string& name : compiler_.output_names())
      tensors.push_back(read_output(api_, request_.get(), tensors.size(), name));
    return tensors;
  }

 private:
  Logits run(Tokens tokens, std::size_t kept) {
    const worker::DecoderCall call{tokens, rows_, past_, static_cast<std::int64_t>(kept)};
    for (std::size_t index = 0; const auto& [name, type] : compiler_.parameters()) {
      auto input = call.input(name);
      if (!input) throw worker::Unsupported("mlrace cannot make the graph's input " + name);
      input->convert_to(worker::find_type(type, kTypes).dtype);
      bind_input(api_, request_.get(), index, type, inputs_[index] = std::move(*input));
      ++index;
    }
    api_.call(kInfer, request_.get());
    if (auto* profiler = compiler_.profiler()) profiler->count_run(compiled_, request_);
    past_ += call.length();
    return last_positions(read_output(api_, request_.get(), 0, "logits"), kept, spare_);
  }

  Compiler compiler_;
  const Api& api_;
  std::shared_ptr<CompiledModel> compiled_;
  std::shared_ptr<InferRequest> request_;
  std::vector<worker::Input> inputs_;
  worker::Input spare_;
  std::int64_t rows_ = 1;
  std::int64_t past_ = 0;
};

}  // namespace

std::unique_ptr<worker::Decoder> load_decoder(const worker::LoadRequest& request) {
  return std::make_unique<StatefulDecoder>(request);
}

}  // namespace mlrace::openvino
