#pragma once

#include "answer_reader.hpp"
#include "encoder.hpp"

namespace mlrace::bundle {

/// Takes examples through a whole model: encodes them, batches them, and reads their answers.
class Predictor {
 public:
  Predictor(Pipeline pipeline, const Graphs& graphs);

  [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }

  /// Throws Error, which names the example at fault if there are several.
  [[nodiscard]] std::vector<Bundle::Answer> predict(std::span<const Bundle::Example> examples,
                                                    const SharedGraph& model) const;

  [[nodiscard]] Encoded encode(const Bundle::Example& example) const;

 private:
  /// One window of an example, and where its output goes.
  struct Row {
    const Encoded::Window* inputs;
    Bundle::Array* output;
  };

  [[nodiscard]] std::vector<Encoded> encode_part(std::span<const Bundle::Example> examples,
                                                 std::size_t first, std::size_t count) const;
  [[nodiscard]] std::size_t rows_at_once(const Row& longest) const;
  void answer(std::span<const Encoded> examples, const SharedGraph& model,
              std::vector<Bundle::Answer>& answers) const;
  [[nodiscard]] bool fit_together(const Row& one, const Row& other) const;
  [[nodiscard]] std::vector<worker::Input> stack(std::span<const Row> rows, std::size_t step) const;
  void run(std::span<const Row> rows, const SharedGraph& model) const;
  void read_rows(const TensorView& output, std::span<const Row> rows) const;

  Pipeline pipeline_;
  std::size_t threads_;
  bool is_on_gpu_;
  bool runs_few_alone_;
  std::unique_ptr<Encoder> encoder_;
  std::unique_ptr<Encoder> ready_made_;
  AnswerReader reader_;
};

/// Whether a graph of fixed shapes is compiled for one row too, once a call has only a few.
bool runs_few_alone(const Pipeline& pipeline, const Graphs& graphs);

/// Every shape of batch that a graph which compiles for each will be given. For any other graph,
/// one that names no input.
std::vector<Shapes> shapes_to_compile(const Pipeline& pipeline, const Ports& ports);

}  // namespace mlrace::bundle
