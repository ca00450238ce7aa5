#include "mlrace/bundle.hpp"

#include <algorithm>
#include <future>

#include <unistd.h>

#include "formats/instructions.hpp"
#include "formats/manifest.hpp"
#include "generator.hpp"
#include "graphs.hpp"
#include "predictor.hpp"
#include "support/error.hpp"
#include "support/record.hpp"

namespace mlrace {
namespace {

// The runtimes' threads and locks do not survive a fork, and they are shared by all bundles.
bool is_fork_of_loader() {
  static const pid_t loader = getpid();
  return getpid() != loader;
}

void require_no_fork() {
  if (!is_fork_of_loader()) return;
  throw Error(
      "this process was forked from one that had loaded a bundle; load bundles only after the "
      "fork, or start workers by spawning");
}

// Runs `action`, and turns whatever it throws into a BundleError.
template <typename Action>
auto or_bundle_error(Action action) {
  try {
    require_no_fork();
    return action();
  } catch (const std::exception& error) {
    throw BundleError(error.what());
  }
}

// ONNX Runtime's dynamic int8 finds one scale for a batch, so such a graph gets one row at a time.
bool mixes_rows(const Manifest& manifest) {
  const auto method = manifest.options.find("int8");
  return manifest.stack == "onnxruntime" && manifest.precision == "int8" &&
         (method == manifest.options.end() || method->second == "plain" ||
          method->second == "smoothed");
}

Bundle::Answer answer_by(const bundle::Generator& generator, const Bundle::Example& example) {
  if (example.texts.size() != 1)
    throw Error("it has {}, and the model reads 1", count_of(example.texts.size(), "text"));
  Bundle::Continuation made = generator.generate(example.texts.front(), {}, std::nullopt);
  return {.text = std::move(made.text),
          .outputs = {{std::ssize(made.tokens)}, {made.tokens.begin(), made.tokens.end()}}};
}

void check_input(const Bundle::Input& input, const Bundle::Port& port) {
  const bool has_integers = std::holds_alternative<std::span<const std::int64_t>>(input.values);
  if (has_integers != port.takes_integers) {
    throw Error("{} takes {}", port.name, port.takes_integers ? "integers" : "floats");
  }
  const std::size_t given = std::visit([](auto values) { return values.size(); }, input.values);
  double expected = 1;  // An integer could overflow.
  for (const std::int64_t extent : input.shape) {
    expected *= static_cast<double>(std::max<std::int64_t>(extent, 0));
  }
  if (input.shape.size() != port.shape.size() || given == 0 ||
      expected != static_cast<double>(given)) {
    throw Error("{} needs a shape like {}, and as many values as that holds", port.name,
                format_shape(port.shape));
  }
}

worker::Input input_for(const Bundle::Input& input, const Bundle::Port& port) {
  const auto copy = [&](auto values) {
    return bundle::input_of(port.name, port.takes_integers ? "I64" : "F32", input.shape, values);
  };
  return std::visit(copy, input.values);
}

}  // namespace

struct [[gnu::visibility("hidden")]] Bundle::State : bundle::Graphs {
  std::vector<Port> ports;
  std::unique_ptr<bundle::SharedGraph> graph;
  std::optional<bundle::Predictor> predictor;
  std::optional<bundle::Generator> generator;
  worker::Input latest;  // What `run` has returned.

  [[nodiscard]] const bundle::Predictor& whole() const {
    if (predictor) return *predictor;
    throw BundleError(fmt::format(
        "{} holds only a backbone; tune the model with --data for a bundle that predicts",
        folder.string()));
  }

  // The processor's graphs load while the model does.
  void load_whole(const std::string& file) {
    auto pipeline = read_record<Pipeline>(folder / file);
    if (mixes_rows(manifest)) {
      manifest.options["split"] = "1";
      if (pipeline.text.pads_left) pipeline.batch = 1;  // A split drops padding only on the right.
    }
    if (bundle::runs_few_alone(pipeline, *this)) manifest.options["keeps_shapes"] = "true";
    auto processor = std::async(std::launch::async, [&] { predictor.emplace(pipeline, *this); });
    graph = std::make_unique<bundle::SharedGraph>(
        load_model(bundle::shapes_to_compile(pipeline, model().inputs)));
    processor.get();
  }
};

Bundle::Bundle(const std::filesystem::path& folder) : state_(std::make_unique<State>()) {
  or_bundle_error([&] {
    state_->folder = std::filesystem::absolute(folder);
    state_->manifest = open_bundle(state_->folder);
    for (const auto& [name, dtype, shape] : state_->model().inputs) {
      state_->ports.push_back({name, dtype == "I64", shape});
    }
    const StringMap& processors = state_->manifest.processors;
    if (const auto rules = processors.find(GenerationRules::kName); rules != processors.end()) {
      state_->generator.emplace(read_record<GenerationRules>(state_->folder / rules->second),
                                *state_);
    } else if (processors.contains(Pipeline::kName)) {
      state_->load_whole(processors.at(Pipeline::kName));
    } else {
      state_->graph = std::make_unique<bundle::SharedGraph>(state_->load_model({}));
    }
  });
}

Bundle::Bundle(Bundle&& other) noexcept = default;
Bundle& Bundle::operator=(Bundle&& other) noexcept = default;
Bundle::~Bundle() {
  // Freeing a runtime would wait for threads that the fork does not have.
  if (is_fork_of_loader()) std::ignore = state_.release();
}

const std::vector<Bundle::Port>& Bundle::inputs() const { return state_->ports; }

std::filesystem::path Bundle::tokenizer() const {
  const auto& tokenizer = state_->manifest.tokenizer;
  return tokenizer ? state_->folder / *tokenizer : Path();
}

double Bundle::measured_ms() const { return state_->manifest.latency_ms; }

Bundle::Medium Bundle::medium() const {
  static_assert(static_cast<int>(Medium::arrays) == static_cast<int>(mlrace::Medium::arrays));
  return generates() ? Medium::text : static_cast<Medium>(state_->whole().pipeline().reads);
}

std::size_t Bundle::batch() const {
  return static_cast<std::size_t>(state_->ports.at(0).shape.at(0));
}

std::string Bundle::caveat() const {
  const Strings lacking = lacking_instructions(state_->manifest.timed_with);
  if (lacking.empty()) return "";
  return fmt::format(
      "{} was tuned on a CPU with {}, which this one lacks; tune here for its best speed",
      state_->folder.string(), enumerate(lacking));
}

std::vector<Bundle::Answer> Bundle::predict(const std::vector<Example>& examples) const {
  return or_bundle_error([&] {
    const auto& generator = state_->generator;
    if (!generator) return state_->whole().predict(examples, *state_->graph);
    std::vector<Answer> answers;
    answers.reserve(examples.size());
    for (const Example& example : examples) answers.push_back(answer_by(*generator, example));
    return answers;
  });
}

std::vector<std::map<std::string, Bundle::Array>> Bundle::preprocess(const Example& example) const {
  return or_bundle_error([&] {
    std::vector<std::map<std::string, Array>> windows;
    for (bundle::Encoded encoded = state_->whole().encode(example);
         auto& inputs : encoded.windows) {
      std::map<std::string, Array>& window = windows.emplace_back();
      for (worker::Input& input : inputs) {
        input.convert_to("F32");
        const auto values = input.values<float>();
        window[input.name] = {input.shape, {values.begin(), values.end()}};
      }
    }
    return windows;
  });
}

std::map<std::string, std::string> Bundle::prompts() const {
  return state_->predictor ? state_->whole().pipeline().text.prompts : StringMap();
}

std::string Bundle::similarity() const { return state_->whole().pipeline().text.similarity; }

bool Bundle::generates() const { return state_->generator.has_value(); }

Bundle::Continuation Bundle::generate(std::string_view prompt, const TextSink& on_text,
                                      std::optional<std::size_t> new_tokens) const {
  return or_bundle_error([&] {
    const auto& generator = state_->generator;
    if (!generator)
      throw Error("{} holds no language model that generates", state_->folder.string());
    return generator->generate(prompt, on_text, new_tokens);
  });
}

Bundle::Output Bundle::run(const std::map<std::string, Input>& inputs) {
  return or_bundle_error([&] {
    if (!state_->graph) throw Error("{} only generates", state_->folder.string());
    std::vector<worker::Input> copies;
    copies.reserve(state_->ports.size());
    for (const Port& port : state_->ports) {
      if (!inputs.contains(port.name)) throw Error("the input {} is missing", port.name);
      check_input(inputs.at(port.name), port);
      copies.push_back(input_for(inputs.at(port.name), port));
    }
    worker::Input& output = state_->latest = std::move(state_->graph->run(std::move(copies)).at(0));
    output.convert_to("F32");
    return Output{output.shape, output.values<float>()};
  });
}

}  // namespace mlrace
