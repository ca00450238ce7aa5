// A worker that, as it loads, uses what the headers of release 0.2.0 declared. If a check fails,
// it is the reason in this contender's row.

#include <bit>
#include <cerrno>

#include <mlrace/bundle.hpp>
#include <mlrace/worker.hpp>

// NOLINTNEXTLINE(bugprone-macro-parentheses): the commas of a braced list must pass.
#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__)

namespace {

using namespace mlrace;

void check(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(std::string("it is not so that ") + claim);
}

template <typename Exception>
bool throws(const std::function<void()>& action) {
  try {
    action();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

void check_text() {
  const Strings words = split(" a, b,,c ", ',');
  CHECK(words == Strings{"a", "b", "c"});
  CHECK(trim(" a ") == "a");
  CHECK(lowercase("Ab") == "ab");
  CHECK(join(words, "-") == "a-b-c");
  CHECK(enumerate(words) == "a, b and c");
  CHECK(count_of(2, "batch") == "2 batches");
  CHECK(contains(words, "b"));
  CHECK(is_utf8("é") && !is_utf8("\xFF"));
  CHECK(printable("a\n") == "a\\n");
  CHECK(display_width("日本") == 4);
  CHECK(shorten("abcdefgh", 5) == "ab...");
  CHECK(shell_quote("a b") == "'a b'");
  CHECK(suggest("bb", words) == "did you mean 'b'?");
}

void check_units() {
  CHECK(parse_integer("12") == 12);
  CHECK(parse_duration("2m") == Seconds(120));
  CHECK(parse_bytes("8G") == 8 * kGiB);
  CHECK(parse_percentage("50%") == 0.5);
  CHECK(parse_fraction("0.25") == 0.25);
  CHECK(format_number(1.5) == "1.50");
  CHECK(format_duration(Milliseconds(20)) == "20 ms");
  CHECK(format_bytes(2 * kKiB) == "2 KiB");
  CHECK(to_ms(Seconds(1)) == 1000 && to_mib(kMiB) == 1);
}

void check_files(const Path& folder) {
  make_folder(folder);
  require_writable(folder / "note");
  write_file(folder / "note", "text");
  CHECK(read_text_file(folder / "note") == "text");
  CHECK(folder_size(folder) == 4);
  CHECK(user_path("./a") == std::filesystem::current_path() / "a");
  CHECK(throws<std::runtime_error>([&] { read_text_file(folder / "none"); }));
  errno = ENOENT;
  CHECK(last_system_error() == "No such file or directory");
}

void check_tensor_files(const Path& path) {
  const std::vector<float> values{1, 2, 3, 4};
  const std::vector<TensorView> tensors{{"x", "F32", {2, 2}, std::as_bytes(std::span(values))},
                                        {"y", "F32", {4}, std::as_bytes(std::span(values))}};
  write_tensors(path, tensors);
  // Had the library's TensorFile grown, it would write past the end of this one.
  constexpr char kUntouched = 'x';
  alignas(TensorFile) std::array<char, 2 * sizeof(TensorFile)> room{};
  room.fill(kUntouched);
  TensorFile& file = *new (room.data()) TensorFile(path);
  CHECK(std::count(room.begin() + sizeof(TensorFile), room.end(), kUntouched) ==
        sizeof(TensorFile));
  const TensorInfo& tensor = file.tensors().at("y");
  CHECK(tensor.dtype == "F32" && tensor.elements == 4 && tensor.size == 16);
  CHECK(tensor.offset + tensor.size == std::filesystem::file_size(path));
  CHECK(format_shape(file.tensors().at("x").shape) == "2x2");
  CHECK(file.values(tensor, 2, 9) == std::vector<double>{3, 4});
  CHECK(file.bytes(tensor).size() == 16);
  file.~TensorFile();
}

void check_records() {
  const Case spec{.task = "lora", .device = "cuda:1", .scale = Scale::small};
  CHECK(spec.trains() && spec.on_gpu() && spec.device_kind() == "cuda" && spec.device != kUnknown);
  const Plan plan{.models = {{.source = ModelSource::preset, .weights = Weights::random}},
                  .contenders = {{.name = "a", .stack = "torch", .options = {{"key", "value"}}}},
                  .cases = {spec},
                  .rules = {.protocol = Protocol::classic, .gate = Gate{.slower = 0.1}},
                  .study = Study{.questions = {Question{.kind = QuestionKind::gain}}}};
  CHECK(plan.rules.gate.has_limit() && kDefaultSeq == 128);
  const Result result = failed_result(plan.contenders.front(), Status::timeout, "late");
  const CaseResult outcome{.spec = spec, .verdict = Verdict{VerdictKind::tie}, .results = {result}};
  CHECK(is_failure(outcome.result_of("a").status) && !outcome.was_contended());
  CHECK(name_of(outcome.schedule) == "interleaved" && name_of(spec.scale) == "small");
  CHECK(enum_named<AgreementState>("close") == AgreementState::close);
  CHECK(name_of(Sample{.call = Call{}}.phase) == "timed");
  CHECK(setting_of<bool>({{"xla", true}}, "xla") == true);
}

void check_figures() {
  const Result result{.latency_ms = Latency{.median = Figure(2)},
                      .throughput = Throughput{},
                      .agreement = Agreement{},
                      .effective = {{"threads", Setting(std::int64_t{2})}},
                      .vs_baseline = Contrast{.ratio = Estimate{.value = 1}}};
  CHECK(result.latency_ms.median == 2 && result.throughput.unit == "samples/s");
  const CaseResult outcome{.schedule = Schedule::grouped, .work = Work{.flops = 1}};
  CHECK(outcome.complete && NamedEnum<Phase>);
  const Study study{.published_ms = {{"workload", Figures{{"a", 1}}}}};
  CHECK(study.questions.empty() && Rules{}.tie == 0.03 && Model{}.source == ModelSource::hub);
  CHECK(!Contender{}.threads && sizeof(Bytes) == 8);
}

void check_worker_helpers() {
  std::vector<worker::Input> inputs{{"ids", "I64", {2}, std::vector<char>(16)}};
  worker::input_named(inputs, "ids").convert_to("I32");
  CHECK(inputs.front().values<std::int32_t>().size() == 2);
  CHECK(throws<worker::Unsupported>([&] { worker::input_named(inputs, "mask"); }));
  CHECK(throws<BundleError>([] { Bundle("no bundle"); }));

  const auto choice = [](const std::vector<float>& logits) {
    worker::Greedy greedy;
    greedy.begin(1, 1);
    return greedy.choose(0, 0, logits);
  };
  CHECK(choice({-1}) == 0);
  CHECK(choice({3, 1, 2}) == 0);
  CHECK(choice({-3, -2, -4, -1}) == 3);
  CHECK(choice({1, 2, 0, 5, 5, 4}) == 3);  // The first of the likeliest.
}

// The place of a virtual function in its class's table, by the Itanium C++ ABI.
template <typename Member>
std::size_t slot_of(Member function) {
  return std::bit_cast<std::array<std::size_t, 2>>(function).front() / sizeof(void*);
}

// GCC and Clang give the offsets even of a record that holds a std::filesystem::path.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

// What a program that is already compiled relies on. The numbers are those of release 0.2.0.
void check_binary_layout() {
  using worker::Input;
  using worker::LoadRequest;
  using worker::Runtime;
  using Numbers = std::vector<std::size_t>;
  CHECK(Numbers{slot_of(&Runtime::versions), slot_of(&Runtime::begin_case),
                slot_of(&Runtime::prepare), slot_of(&Runtime::drop_outputs),
                slot_of(&Runtime::step), slot_of(&Runtime::generate), slot_of(&Runtime::outputs),
                slot_of(&Runtime::effective),
                slot_of(&Runtime::release)} == Numbers{2, 3, 4, 5, 6, 7, 8, 9, 10});
  CHECK(Numbers{offsetof(LoadRequest, artifact), offsetof(LoadRequest, threads),
                offsetof(LoadRequest, options), offsetof(LoadRequest, precision),
                offsetof(LoadRequest, mode), offsetof(LoadRequest, task),
                offsetof(LoadRequest, device), offsetof(LoadRequest, model_dir),
                offsetof(LoadRequest, seed),
                sizeof(LoadRequest)} == Numbers{40, 80, 88, 136, 168, 200, 232, 264, 304, 312});
  CHECK(Numbers{offsetof(Case, batch), offsetof(Case, seq), offsetof(Case, new_tokens),
                sizeof(Case)} == Numbers{72, 76, 200, 264});
  CHECK(Numbers{offsetof(Input, dtype), offsetof(Input, shape), offsetof(Input, data),
                sizeof(Input)} == Numbers{32, 64, 88, 112});
  CHECK(Numbers{offsetof(TensorView, dtype), offsetof(TensorView, shape),
                offsetof(TensorView, data), sizeof(TensorView)} == Numbers{32, 64, 88, 104});
  CHECK(Numbers{sizeof(Bundle), sizeof(Bundle::Port), sizeof(Bundle::Input),
                sizeof(Bundle::Output)} == Numbers{8, 64, 48, 40});
}

// Its output is the case's batch size.
class BatchSize final : public worker::Runtime {
 public:
  [[nodiscard]] StringMap versions() const override { return {}; }
  [[nodiscard]] Settings effective() const override { return {{"batch", batch_.front()}}; }
  void begin_case(const Case& spec) override { batch_ = {spec.batch}; }
  Shapes prepare(std::vector<worker::Input> /*inputs*/) override { return {}; }
  void drop_outputs() override {}
  void step() override {}
  [[nodiscard]] std::vector<TensorView> outputs() const override {
    return {{"output", "I64", {1}, std::as_bytes(std::span(batch_))}};
  }
  void release() override {}

 private:
  std::vector<std::int64_t> batch_;
};

}  // namespace

int main() {
  return worker::serve([](const worker::LoadRequest& request) {
    const Path folder = request.options.at("folder");
    std::filesystem::remove_all(folder);
    check_text();
    check_units();
    check_files(folder);
    check_tensor_files(folder / "tensors");
    check_records();
    check_figures();
    check_worker_helpers();
    check_binary_layout();
    return std::make_unique<BatchSize>();
  });
}

// Last, to show that the two headers above declare every name by themselves, as they used to.
#include "core/files.hpp"
#include "core/names.hpp"
#include "core/plan.hpp"
#include "core/result.hpp"
#include "core/status.hpp"
#include "core/study.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "protocol/tensor_file.hpp"
#include "worker/greedy.hpp"
#include "worker/worker.hpp"
