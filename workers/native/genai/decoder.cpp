#include "genai/decoder.hpp"

#include <fmt/core.h>

#include "genai/api.hpp"
#include "onnxruntime/api.hpp"
#include "support/files.hpp"

namespace mlrace::genai {
namespace {

// It lies in a package beside this one's, or in a bundle in the same folder.
Path find_onnxruntime(const Path& library) {
  const Path own = library.parent_path();
  for (const Path& folder : {own, own.parent_path() / "onnxruntime/capi"}) {
    for (const std::string& name : files_in(folder)) {
      if (name.starts_with("libonnxruntime.so")) return folder / name;
    }
  }
  throw LoadError("there is no ONNX Runtime beside {}", library.string());
}

class BuiltDecoder final : public worker::Decoder {
 public:
  // Once ONNX Runtime is loaded, the library finds it by its name.
  explicit BuiltDecoder(const worker::LoadRequest& request)
      : onnxruntime_(find_onnxruntime(request.runtime)),
        api_(request.runtime),
        settings_{
            {"device", "cpu"}, {"precision", request.precision}, {"threads", request.threads}} {
    api_.find(kSetTelemetry)(false);
    const auto config =
        api_.make(kCreateConfig, kFreeConfig, request.artifact.parent_path().c_str());
    const std::string overlay = fmt::format(
        R"({{"model": {{"decoder": {{"session_options": {{"intra_op_num_threads": {}}}}}}}}})",
        request.threads);
    api_.call(kOverlayConfig, config.get(), overlay.c_str());
    model_ = api_.make(kCreateModel, kFreeModel, config.get());
  }

  [[nodiscard]] StringMap versions() const override {
    return {{"onnxruntime", onnxruntime_.version()}};
  }

  [[nodiscard]] Settings effective() const override { return settings_; }

  void reserve(const Capacity& capacity) override {
    release();
    rows_ = capacity.rows;
    parameters_ = api_.make(kCreateParams, kFreeParams, model_.get());
    api_.call(kSetNumber, parameters_.get(), "batch_size", static_cast<double>(capacity.rows));
    api_.call(kSetNumber, parameters_.get(), "max_length",
              static_cast<double>(capacity.prompt + capacity.added));
  }

  void release() override {
    logits_.reset();
    generator_.reset();
  }

  Logits prefill(Tokens prompts, std::size_t kept) override {
    release();
    generator_ = api_.make(kCreateGenerator, kFreeGenerator, model_.get(), parameters_.get());
    append(prompts);
    logits_ = kept == 1 ? api_.make(kGetLogits, kFreeTensor, generator_.get())
                        : api_.make(kGetOutput, kFreeTensor, generator_.get(), "logits");
    return last_logits(kept);
  }

  Logits advance(Tokens tokens) override {
    if (rows_ == 1) {
      append(tokens);
    } else {
      choose_by_itself(tokens);
    }
    logits_ = api_.make(kGetLogits, kFreeTensor, generator_.get());
    return last_logits(1);
  }

 private:
  void append(Tokens tokens) {
    const std::vector<std::int32_t> narrow(tokens.begin(), tokens.end());
    api_.call(kAppendTokens, generator_.get(), narrow.data(), narrow.size());
  }

  // Only so does it go on with several rows. The export has made the last token its end of text.
  void choose_by_itself(Tokens likeliest) {
    if (std::ranges::count(likeliest, vocabulary_ - 1) > 0)
      throw worker::Unsupported(
          "it stops a batch at the vocabulary's last token; try another --seed");
    api_.call(kGenerateNextToken, generator_.get());
  }

  // On the CPU they are always in fp32.
  Logits last_logits(std::size_t kept) {
    Shape shape(3);
    void* data = nullptr;
    api_.call(kGetShape, logits_.get(), shape.data(), shape.size());
    api_.call(kGetData, logits_.get(), &data);
    vocabulary_ = shape[2];
    const std::span values(static_cast<const float*>(data),
                           static_cast<std::size_t>(shape[0] * shape[1] * shape[2]));
    return last_positions({"logits", "F32", shape, std::as_bytes(values)}, kept, spare_);
  }

  ort::Api onnxruntime_;
  Api api_;
  Settings settings_;
  std::shared_ptr<Model> model_;
  std::shared_ptr<GeneratorParams> parameters_;
  std::shared_ptr<Generator> generator_;
  std::shared_ptr<Tensor> logits_;
  worker::Input spare_;
  std::size_t rows_ = 1;
  std::int64_t vocabulary_ = 0;
};

}  // namespace

std::unique_ptr<worker::Decoder> load_decoder(const worker::LoadRequest& request) {
  return std::make_unique<BuiltDecoder>(request);
}

}  // namespace mlrace::genai
