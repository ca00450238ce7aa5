// A libFuzzer target for each parser of the project's own; MLRACE_FUZZ names one. Any input may be
// refused with an Error. Any other exception, and whatever the sanitizers see, is a fault.

#include <cstdint>
#include <cstdlib>
#include <map>

#include <sys/mman.h>
#include <unistd.h>

#include "domain/json.hpp"
#include "exchange/redact.hpp"
#include "exchange/result_file.hpp"
#include "formats/manifest.hpp"
#include "formats/tensor_file.hpp"
#include "plan/load_catalogue.hpp"
#include "plan/placement.hpp"
#include "plan/planner.hpp"
#include "report/chart_data.hpp"
#include "report/comparison_report.hpp"
#include "report/page_answer.hpp"
#include "report/page_sections.hpp"
#include "serve/exchange.hpp"
#include "serving/reply.hpp"
#include "support/paths.hpp"
#include "tasks/run_options.hpp"
#include "tensorflow/signature.hpp"

namespace mlrace {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

Path as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 &&
          pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return fmt::format("/proc/self/fd/{}", file);
}

void text(std::string_view bytes) {
  const std::string shown = printable(bytes);
  require(is_utf8(shown) && shown.find_first_of("\x1b\n") == std::string::npos);
  require(display_width(shorten(shown, 20)) <= 20);
  require(parse_duration(bytes).value_or(Seconds(0)) >= Seconds(0));
  require(parse_percentage(bytes).value_or(0) >= 0 && parse_fraction(bytes).value_or(0) >= 0);
  static_cast<void>(parse_bytes(bytes));
  require(is_utf8(read_text_file(as_file(bytes))));
}

void plan(std::string_view bytes) {
  static const Catalogue catalogue = load_catalogue(Path(MLRACE_SOURCE_DIR) / "data");
  Options flags;
  flags.set(option::kPlan, {as_file(bytes)});
  const PlanFile file = read_plan_file(flags, catalogue);
  const Plan made = make_plan(file, flags, catalogue, {2, 4});
  require(!made.cases.empty());
  plan_placement(file.options, made);
}

// What was accepted must also survive all that can be done with it.
void results(std::string_view bytes) {
  Progress silence;
  const Run run = read_result_file(as_file(bytes), {}, silence);
  for (const Format format : {Format::table, Format::json, Format::csv, Format::markdown}) {
    render(run, format);
  }
  for (const auto part : {answer_of, break_evens_of, failures_of, results_of, setup_of})
    render_html(part(run));
  chart_data(std::vector{run, redact(run, {})});
  render(compare_runs(run, run, {.slower = 0.05, .larger = 0.05}), Format::markdown);
}

void tensors(std::string_view bytes) {
  TensorFile file(as_file(bytes));
  for (const auto& [name, tensor] : file.tensors()) {
    require(file.bytes(tensor).size() == tensor.size);
    require(file.values(tensor, 0, tensor.elements).size() == tensor.elements);
  }
}

// The files of a real bundle, under the fuzzer's manifest.
void manifest(std::string_view bytes) {
  const Path file = as_file(bytes);
  static const Path folder = [&] {
    const Path copy = Path(MLRACE_BINARY_DIR) / "fuzzed-bundle";
    remove_all(copy);
    std::filesystem::copy(Path(MLRACE_SOURCE_DIR) / "tests/data/bundles/1", copy,
                          std::filesystem::copy_options::recursive);
    remove(copy / kManifestFile);
    create_symlink(file, copy / kManifestFile);
    return copy;
  }();
  const Manifest opened = open_bundle(folder);
  require(opened.threads >= 1 && is_regular_file(folder / opened.graphs.at(Manifest::kModel).file));
}

Reply streamed(std::string_view bytes, std::size_t packet) {
  constexpr long kOk = 200;
  Reply read;
  const auto reader =
      completion_reader(Instant(), 8, [&](Reply reply) { read = std::move(reply); });
  bool goes_on = true;
  for (std::size_t at = 0; at < bytes.size() && goes_on; at += packet)
    goes_on = reader->receive(kOk, bytes.substr(at, packet));
  reader->finish({goes_on ? HttpEnd::complete : HttpEnd::abandoned, kOk});
  return read;
}

// Where its packets end must make no difference.
void reply(std::string_view bytes) {
  const Reply whole = streamed(bytes, bytes.size());
  const Reply split = streamed(bytes, 3);
  require(whole.fault.has_value() == split.fault.has_value());
  require(whole.fault || (whole.text == split.text && whole.tokens == split.tokens));
}

// A path, the length of the JSON, and the body, on a line each. Whatever is read must get an answer
// in JSON, and no text may reach a model that would take it for a path.
void request(std::string_view bytes) {
  const auto line = [&] {
    const std::string_view first = bytes.substr(0, bytes.find('\n'));
    bytes.remove_prefix(std::min(bytes.size(), first.size() + 1));
    return first;
  };
  const serve::Request asked{.method = "POST", .path = line()};
  const std::string_view json_length = line();
  using enum AnswerKind;
  for (const auto& [reads, answer] :
       {std::pair(Medium::text, embedding), std::pair(Medium::pair, score),
        std::pair(Medium::image, embedding), std::pair(Medium::arrays, outputs)}) {
    const serve::ServedModel model{
        .rules = {.reads = reads, .answer = answer, .text = {.pair = {{}}}},
        .ports = {{"x", false, {1, 2}}}};
    const serve::Routed routed =
        serve::route(model, {asked.method, asked.path, bytes, json_length});
    const auto* job = std::get_if<serve::Job>(&routed);
    if (job == nullptr) {
      require(!find_json_fault(std::get<serve::Response>(routed).body));
      continue;
    }
    for (const Bundle::Example& example : job->examples)
      require(example.texts.empty() != model.rules.reads_text());
    const serve::Answers answers(job->examples.size(), {.outputs = {{2}, {3, 4}}});
    require(!find_json_fault(job->write(answers)));
  }
}

void saved_model(std::string_view bytes) { tensorflow::find_signature(bytes, "s"); }

}  // namespace
}  // namespace mlrace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace mlrace;
  static const auto parse =
      std::map<std::string, void (*)(std::string_view)>{
          {"text", text},       {"plan", plan},         {"results", results},
          {"tensors", tensors}, {"manifest", manifest}, {"saved_model", saved_model},
          {"reply", reply},     {"request", request}}
          .at(environment_variable("MLRACE_FUZZ").value_or(""));
  try {
    parse({data, size});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
