// KServe's open inference protocol, with Triton's extension for binary inputs.

#include <algorithm>
#include <utility>

#include "answer_json.hpp"
#include "serve/base64.hpp"
#include "serve/kserve_tensors.hpp"
#include "serve/request_body.hpp"
#include "support/units.hpp"

namespace mlrace::serve {
namespace {

Json tensor_json(const std::string& name, const char* datatype, const Bundle::Shape& shape) {
  return {{"name", name}, {"datatype", datatype}, {"shape", shape}};
}

Json kserve_inputs(const ServedModel& model) {
  Json inputs = Json::array();
  const Medium reads = model.rules.reads;
  if (model.rules.reads_text()) inputs.push_back(tensor_json("text", "BYTES", {-1}));
  if (reads == Medium::pair) inputs.push_back(tensor_json("text_pair", "BYTES", {-1}));
  if (reads == Medium::image || reads == Medium::audio)
    inputs.push_back(tensor_json("file", "BYTES", {-1}));
  if (reads != Medium::arrays) return inputs;
  for (auto [name, takes_integers, shape] : model.ports) {
    shape.at(0) = -1;
    inputs.push_back(tensor_json(name, takes_integers ? "INT64" : "FP32", shape));
  }
  return inputs;
}

// A string is a text, or else the content of a file. It is never a path.
void add_string(const ServedModel& model, InputTensor& tensor, std::size_t row,
                Bundle::Example& example) {
  std::string& own = tensor.strings.at(row);
  if (model.rules.reads_text() && (tensor.name == "text" || tensor.name == "text_pair")) {
    example.texts.insert(tensor.name == "text" ? example.texts.begin() : example.texts.end(),
                         std::move(own));
    return;
  }
  if (model.rules.reads_text() || model.rules.reads == Medium::arrays || tensor.name != "file")
    throw Refusal(Code::invalid, "the model has no such input of the type BYTES");
  const std::optional<std::string> bytes = tensor.is_binary ? std::move(own) : from_base64(own);
  if (!bytes || bytes->empty())
    throw Refusal(Code::invalid, "'file' must hold the content of a file, in JSON as base64");
  const auto content = std::as_bytes(std::span(*bytes));
  example.file.assign(content.begin(), content.end());
}

// A text model's own inputs are left out, since nothing would limit their length or their tokens.
void add_array(const ServedModel& model, const InputTensor& tensor, std::size_t row,
               Bundle::Example& example) {
  const std::size_t size = tensor.numbers.size() / static_cast<std::size_t>(tensor.shape.front());
  const auto values = std::span(tensor.numbers).subspan(row * size, size);
  Bundle::Array array{{tensor.shape.begin() + 1, tensor.shape.end()},
                      {values.begin(), values.end()}};
  if (model.rules.reads == Medium::arrays &&
      std::ranges::count(model.ports, tensor.name, &Bundle::Port::name) > 0) {
    example.inputs[tensor.name] = std::move(array);
  } else if (tensor.name == "array" && !model.rules.reads_text()) {
    example.array = std::move(array);
  } else {
    throw Refusal(Code::invalid, "the model has no such input of numbers");
  }
}

std::vector<Bundle::Example> kserve_examples(const ServedModel& model,
                                             std::vector<InputTensor> tensors) {
  std::vector<Bundle::Example> examples(static_cast<std::size_t>(tensors.front().shape.front()));
  for (InputTensor& tensor : tensors) {
    const bool has_strings = !tensor.strings.empty();
    if (tensor.shape.front() != std::ssize(examples) ||
        (has_strings && tensor.strings.size() != examples.size()))
      throw Refusal(Code::invalid, "each input must have one row for each example");
    for (std::size_t row = 0; row < examples.size(); ++row) {
      if (has_strings) {
        add_string(model, tensor, row, examples[row]);
      } else {
        add_array(model, tensor, row, examples[row]);
      }
    }
  }
  return examples;
}

// An output whose rows differ in shape is left out. `answer` has all that the model says.
Json kserve_outputs(const Answers& answers) {
  const Bundle::Shape rows{std::ssize(answers)};
  Json outputs = Json::array();
  const auto add_column = [&](const char* name, const char* datatype, auto value_of) {
    Json& data = outputs.emplace_back(tensor_json(name, datatype, rows))["data"];
    for (const Bundle::Answer& answer : answers) data.push_back(value_of(answer));
  };
  const auto add_arrays = [&](const std::string& name, auto array_of) {
    Bundle::Shape shape = array_of(answers.front()).shape;
    std::vector<float> values;
    for (const Bundle::Answer& answer : answers) {
      if (array_of(answer).shape != shape) return;
      std::ranges::copy(array_of(answer).values, std::back_inserter(values));
    }
    shape.insert(shape.begin(), rows.front());
    outputs.emplace_back(tensor_json(name, "FP32", shape))["data"] = values;
  };
  using Answer = Bundle::Answer;
  const Answer& first = answers.front();
  add_column("answer", "BYTES",
             [](const Answer& one) { return dump_json(answer_json(one, /*with_outputs=*/false)); });
  if (first.label) add_column("label", "BYTES", [](const Answer& one) { return one.label; });
  if (first.text) add_column("text", "BYTES", [](const Answer& one) { return one.text; });
  if (first.score) add_column("score", "FP32", [](const Answer& one) { return one.score; });
  for (const auto& [name, array] : first.named_outputs) {
    add_arrays(name, [&, &name = name](const Answer& one) -> const Bundle::Array& {
      return one.named_outputs.at(name);
    });
  }
  if (first.named_outputs.empty())
    add_arrays("outputs", [](const Answer& one) -> const Bundle::Array& { return one.outputs; });
  return outputs;
}

Json only_those_asked_for(Json outputs, const Strings& asked) {
  if (asked.empty()) return outputs;
  Json chosen = Json::array();
  for (const std::string& name : asked) {
    const auto found = std::find_if(outputs.begin(), outputs.end(), [&](const Json& one) {
      return !one.is_null() && one.at("name") == name;
    });
    if (found == outputs.end()) throw Refusal(Code::invalid, "the model has no such output");
    chosen.push_back(std::exchange(*found, Json()));
  }
  return chosen;
}

Job kserve_infer(const ServedModel& model, const Request& request) {
  const auto length = request.json_length.empty() ? std::ssize(request.body)
                                                  : parse_integer(request.json_length).value_or(-1);
  if (length < 0 || length > std::ssize(request.body))
    throw Refusal(Code::invalid, "Inference-Header-Content-Length does not fit the body");
  const Json body = object_in(request.body.substr(0, static_cast<std::size_t>(length)));
  Json head{{"model_name", model.name}, {"model_version", "1"}};
  if (const Json* id = find_field(body, "id")) head["id"] = text_in(*id, "id");
  Strings asked;
  if (const Json* outputs = find_field(body, "outputs")) {
    for (const Json& output : *outputs) asked.push_back(text_in(field_of(output, "name"), "name"));
  }
  const std::string_view binary = request.body.substr(static_cast<std::size_t>(length));
  return {kserve_examples(model, tensors_in(field_of(body, "inputs"), binary)),
          [head, asked](const Answers& answers) {
            Json reply = head;
            reply["outputs"] = only_those_asked_for(kserve_outputs(answers), asked);
            return dump_json(reply);
          }};
}

// Null for a path that has none.
Json kserve_description(const ServedModel& model, const Strings& parts) {
  if (parts.size() == 1) {
    return Json{{"name", "mlrace"}, {"version", MLRACE_VERSION}, {"extensions", Json::array()}};
  }
  if (parts.size() == 3 && parts[1] == "health" && (parts[2] == "live" || parts[2] == "ready"))
    return Json{{parts[2], true}};
  if (parts.size() < 3 || parts[1] != "models") return {};
  if (parts.size() == 4 && parts[3] == "ready") return Json{{"name", model.name}, {"ready", true}};
  if (parts.size() > 3) return {};
  return Json{{"name", model.name},
              {"versions", Json::array({"1"})},
              {"platform", "mlrace"},
              {"inputs", kserve_inputs(model)},
              {"outputs", Json::array({tensor_json("answer", "BYTES", {-1})})}};
}

// There is one model, and it answers to any name and version.
std::optional<Routed> route_kserve(const ServedModel& model, const Request& request) {
  Strings parts = split(request.path, '/');
  std::erase(parts, "");
  if (parts.size() > 4 && parts[3] == "versions") parts.erase(parts.begin() + 3, parts.begin() + 5);
  if (parts.size() == 4 && parts[1] == "models" && parts[3] == "infer") {
    require_method(request, "POST");
    return kserve_infer(model, request);
  }
  const Json description = kserve_description(model, parts);
  if (description.is_null()) return std::nullopt;
  require_method(request, "GET");
  return Response{dump_json(description)};
}

Response refuse_as_kserve(const Refusal& refusal) {
  const Code code = refusal.code() == Code::invalid ? Code::bad_request : refusal.code();
  return {dump_json({{"error", refusal.what()}}), code};
}

}  // namespace

Dialect kserve_dialect() { return {route_kserve, refuse_as_kserve}; }

}  // namespace mlrace::serve
