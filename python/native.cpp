// mlrace._native: bundles, for mlrace/_bundle.py.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "answer_json.hpp"

namespace mlrace {
namespace {

namespace nb = nanobind;

using Values = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;

Bundle::Array array_from(const Values& values) {
  const std::span shape(values.shape_ptr(), values.ndim());
  const std::span data(values.data(), values.size());
  return {{shape.begin(), shape.end()}, {data.begin(), data.end()}};
}

// A lone surrogate gets through, for the bundle to name as what is not UTF-8.
std::string text_from(nb::handle text) {
  const auto bytes = nb::cast<nb::bytes>(text.attr("encode")("utf-8", "surrogatepass"));
  return {bytes.c_str(), bytes.size()};
}

Bundle::Example example_from(nb::handle given) {
  if (nb::isinstance<nb::str>(given)) return text_from(given);
  Bundle::Example example;
  if (nb::isinstance<nb::list>(given)) {
    for (const nb::handle text : given) example.texts.push_back(text_from(text));
  } else if (nb::isinstance<nb::bytes>(given)) {
    const auto file = nb::borrow<nb::bytes>(given);
    const auto bytes = std::as_bytes(std::span(file.c_str(), file.size()));
    example.file.assign(bytes.begin(), bytes.end());
  } else if (nb::isinstance<nb::dict>(given)) {
    for (const auto& [name, values] : nb::cast<std::map<std::string, Values>>(given))
      example.inputs[name] = array_from(values);
  } else {
    example.array = array_from(nb::cast<Values>(given));
  }
  return example;
}

nb::object object_from(const Json& json) {
  if (json.is_object()) {
    nb::dict dict;
    for (const auto& [key, value] : json.items()) dict[key.c_str()] = object_from(value);
    return dict;
  }
  if (json.is_array()) {
    nb::list list;
    for (const Json& value : json) list.append(object_from(value));
    return list;
  }
  if (json.is_string()) {
    // Generated tokens may end within a character.
    const auto& text = json.get_ref<const std::string&>();
    return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
  }
  if (json.is_boolean()) return nb::cast(json.get<bool>());
  if (json.is_number_integer()) return nb::cast(json.get<std::int64_t>());
  return nb::cast(json.get<double>());
}

std::vector<Bundle::Answer> answers_to(const Bundle& bundle, const nb::list& given,
                                       const std::optional<std::string>& prompt) {
  std::vector<Bundle::Example> examples;
  for (const nb::handle one : given) examples.emplace_back(example_from(one)).prompt = prompt;
  const nb::gil_scoped_release others_may_run;
  return bundle.predict(examples);
}

// A row for each example: its one score if that is wanted, or else its outputs.
nb::bytearray rows(const Bundle& bundle, const nb::list& given,
                   const std::optional<std::string>& prompt, bool wants_scores) {
  std::vector<float> values;
  for (const Bundle::Answer& one : answers_to(bundle, given, prompt)) {
    if (wants_scores && one.score && !one.label) {
      values.push_back(static_cast<float>(*one.score));
    } else if (wants_scores == one.embedding.has_value()) {
      throw BundleError(wants_scores ? "the model gives embeddings; call encode"
                                     : "the model gives no embeddings; call the bundle itself");
    } else {
      values.insert(values.end(), one.outputs.values.begin(), one.outputs.values.end());
    }
  }
  return nb::bytearray(values.data(), values.size() * sizeof(float));
}

nb::list answer(const Bundle& bundle, const nb::list& given, bool with_outputs) {
  const std::vector<Bundle::Answer> answers = answers_to(bundle, given, std::nullopt);
  nb::list list;
  for (const Bundle::Answer& one : answers)
    list.append(object_from(answer_json(one, with_outputs || is_raw(bundle.medium()))));
  return list;
}

// `on_text` must not raise.
void generate(const Bundle& bundle, nb::handle prompt, const nb::callable& on_text,
              std::optional<std::size_t> new_tokens) {
  const std::string text = text_from(prompt);
  const auto pass_on = [&](std::string_view piece) {
    const nb::gil_scoped_acquire only_this_runs;
    return nb::cast<bool>(on_text(object_from(Json(piece))));
  };
  const nb::gil_scoped_release others_may_run;
  bundle.generate(text, pass_on, new_tokens);
}

}  // namespace
}  // namespace mlrace

// NOLINTNEXTLINE: the macro's own code.
NB_MODULE(_native, module) {
  namespace nb = nanobind;
  using mlrace::Bundle;
  const nb::exception<mlrace::BundleError> error(
      module, "BundleError", nb::module_::import_("mlrace._errors").attr("InputError"));
  nb::class_<Bundle>(module, "Bundle")
      .def(nb::init<const std::string&>(), nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("batch", &Bundle::batch)
      .def_prop_ro("caveat", &Bundle::caveat)
      .def_prop_ro("measured_ms", &Bundle::measured_ms)
      .def_prop_ro("takes_files",
                   [](const Bundle& bundle) { return mlrace::is_in_files(bundle.medium()); })
      .def_prop_ro("takes_pairs",
                   [](const Bundle& bundle) { return bundle.medium() == Bundle::Medium::pair; })
      .def("generate", &mlrace::generate, nb::arg("prompt"), nb::arg("on_text"),
           nb::arg("new_tokens").none())
      .def_prop_ro("prompts", &Bundle::prompts)
      .def_prop_ro("similarity", &Bundle::similarity)
      .def("rows", &mlrace::rows, nb::arg("examples"), nb::arg("prompt").none(),
           nb::arg("wants_scores"))
      .def("predict", &mlrace::answer);
}
