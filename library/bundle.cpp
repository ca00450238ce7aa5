#include "mlrace/bundle.hpp"

#include <algorithm>

#include "formats/manifest.hpp"
#include "onnxruntime/runtime.hpp"
#include "openvino/runtime.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

// Runs `action`, and turns whatever it throws into a BundleError.
template <typename Action>
auto or_bundle_error(Action action) {
  try {
    return action();
  } catch (const std::exception& error) {
    throw BundleError(error.what());
  }
}

// A bundle is run by the very class that ran it in the race.
std::unique_ptr<worker::Runtime> load_runtime(const Manifest& manifest, const Path& folder) {
  const worker::LoadRequest request{.runtime = folder / manifest.runtime,
                                    .artifact = folder / manifest.graph,
                                    .threads = manifest.threads,
                                    .options = manifest.options,
                                    .precision = manifest.precision};
  if (manifest.stack == "onnxruntime") return ort::load_forward(request);
  if (manifest.stack == "openvino") return openvino::load(request);
  throw Error("{} needs {}, which this release cannot load", folder.string(), manifest.stack);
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

worker::Input copy_of(const Bundle::Input& input, const Bundle::Port& port) {
  const auto bytes = std::visit([](auto values) { return std::as_bytes(values); }, input.values);
  const auto* data = reinterpret_cast<const char*>(bytes.data());
  return {port.name, port.takes_integers ? "I64" : "F32", input.shape, {data, data + bytes.size()}};
}

}  // namespace

struct Bundle::State {
  Path folder;
  Manifest manifest;
  std::vector<Port> ports;
  std::unique_ptr<worker::Runtime> runtime;
};

Bundle::Bundle(const std::filesystem::path& folder) : state_(std::make_unique<State>()) {
  or_bundle_error([&] {
    state_->folder = std::filesystem::absolute(folder);
    state_->manifest = open_bundle(state_->folder);
    for (const auto& [name, dtype, shape] : state_->manifest.inputs) {
      state_->ports.push_back({name, dtype == "I64", shape});
    }
    state_->runtime = load_runtime(state_->manifest, state_->folder);
  });
}

Bundle::Bundle(Bundle&& other) noexcept = default;
Bundle& Bundle::operator=(Bundle&& other) noexcept = default;
Bundle::~Bundle() = default;

const std::vector<Bundle::Port>& Bundle::inputs() const { return state_->ports; }

std::filesystem::path Bundle::tokenizer() const {
  const auto& tokenizer = state_->manifest.tokenizer;
  return tokenizer ? state_->folder / *tokenizer : Path();
}

double Bundle::measured_ms() const { return state_->manifest.latency_ms; }

Bundle::Output Bundle::run(const std::map<std::string, Input>& inputs) {
  return or_bundle_error([&] {
    std::vector<worker::Input> copies;
    copies.reserve(state_->ports.size());
    for (const Port& port : state_->ports) {
      if (!inputs.contains(port.name)) throw Error("the input {} is missing", port.name);
      check_input(inputs.at(port.name), port);
      copies.push_back(copy_of(inputs.at(port.name), port));
    }
    worker::Runtime& runtime = *state_->runtime;
    runtime.prepare(std::move(copies));
    runtime.step();
    const TensorView output = runtime.outputs().at(0);
    const auto* values = reinterpret_cast<const float*>(output.data.data());
    return Output{output.shape, {values, output.data.size() / sizeof(float)}};
  });
}

}  // namespace mlrace
