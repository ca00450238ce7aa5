#include "app/predict.hpp"

#include "answer_json.hpp"
#include "app/example_lines.hpp"
#include "support/error.hpp"
#include "support/line_reader.hpp"
#include "support/units.hpp"

namespace mlrace {
namespace {

// What a model writes may hold line ends and tabs, but must not steer a terminal.
std::string printable_lines(std::string_view text) {
  std::string shown;
  for (std::size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos;
       text.remove_prefix(end + 1))
    shown += printable(text.substr(0, end)) + text[end];
  return shown + printable(text);
}

constexpr std::size_t kLinesAtOnce = 512;
constexpr std::size_t kFilesAtOnce = 16;
constexpr Bytes kBytesAtOnce = 16 * kMiB;

// Gathers the examples that are at hand, and prints their answers in order.
class AnswerStream {
 public:
  AnswerStream(const Bundle& bundle, bool with_outputs, std::optional<std::string> prompt,
               std::function<void(const std::string&)> print)
      : bundle_(bundle),
        with_outputs_(with_outputs),
        prompt_(std::move(prompt)),
        print_(std::move(print)) {}

  void add(const std::string& line, const std::string& place) {
    try {
      examples_.push_back(example_in(line, bundle_.medium()));
      examples_.back().prompt = prompt_;
      places_.push_back(place);
    } catch (const Error& error) {
      flush();
      refuse(place, error);
    }
    // The more texts it has at once, the better it sorts them. Files take far more memory.
    const std::size_t most = is_in_files(bundle_.medium()) ? kFilesAtOnce : kLinesAtOnce;
    bytes_ += line.size();
    if (examples_.size() >= std::max(most, bundle_.batch()) || bytes_ > kBytesAtOnce) flush();
  }

  void flush() {
    try {
      answer(examples_);
    } catch (const BundleError&) {
      // One by one, so that a bad example costs only its own answer.
      for (std::size_t index = 0; index < examples_.size(); ++index) {
        try {
          answer({examples_[index]});
        } catch (const BundleError& error) {
          refuse(places_[index], error);
        }
      }
    }
    examples_.clear();
    places_.clear();
    bytes_ = 0;
  }

  [[nodiscard]] std::size_t refused() const { return refused_; }

 private:
  void answer(const std::vector<Bundle::Example>& examples) const {
    std::string lines;
    for (const Bundle::Answer& answer : bundle_.predict(examples))
      lines += dump_json(answer_json(answer, with_outputs_)) + '\n';
    print_(lines);
  }

  void refuse(const std::string& place, const std::exception& error) {
    ++refused_;
    print_(dump_json({{"error", fmt::format("{}: {}", place, error.what())}}) + '\n');
  }

  const Bundle& bundle_;
  bool with_outputs_;
  std::optional<std::string> prompt_;
  std::function<void(const std::string&)> print_;
  std::vector<Bundle::Example> examples_;
  Strings places_;
  Bytes bytes_ = 0;
  std::size_t refused_ = 0;
};

// Returns false if the prompt gets no answer.
bool continue_prompt(const Bundle& bundle, const std::string& line, const std::string& place,
                     const PredictRequest& request,
                     const std::function<void(const std::string&)>& print, Progress& progress) try {
  const auto show = [&](std::string_view piece) {
    print(printable_lines(piece));
    return true;
  };
  const Bundle::Continuation made =
      bundle.generate(example_in(line, bundle.medium()).texts.at(0),
                      request.streams ? show : Bundle::TextSink(), request.new_tokens);
  Json json{{"text", made.text}};
  if (request.with_outputs) json["outputs"] = made.tokens;
  print(request.streams ? "\n" : dump_json(json) + '\n');
  return true;
} catch (const std::runtime_error& error) {
  const std::string reason = fmt::format("{}: {}", place, error.what());
  if (request.streams) {
    progress.note(reason);
  } else {
    print(dump_json({{"error", reason}}) + '\n');
  }
  return false;
}

std::optional<std::string> prompt_named(const std::optional<std::string>& name,
                                        const Bundle& bundle) {
  if (!name) return std::nullopt;
  Strings names;
  for (const auto& [own, text] : bundle.prompts()) {
    if (own == *name) return text;
    names.push_back(own);
  }
  throw InputError("the model has no prompt '{}'; {}", *name,
                   names.empty() ? "drop --prompt" : suggest(*name, names));
}

Bundle open_whole_model(const Path& folder) try {
  Bundle bundle(folder);
  static_cast<void>(bundle.medium());
  return bundle;
} catch (const BundleError& error) {
  throw InputError("{}", error.what());
}

}  // namespace

std::size_t stream_answers(const PredictRequest& request,
                           const std::function<void(const std::string&)>& print,
                           Progress& progress) {
  const Bundle bundle = open_whole_model(request.bundle);
  if (const std::string caveat = bundle.caveat(); !caveat.empty()) progress.note(caveat);
  const auto prompt = prompt_named(request.prompt, bundle);
  const Strings files = request.files.empty() ? Strings{"-"} : request.files;
  if (bundle.generates()) {
    std::size_t refused = 0;
    for (const std::string& file : files) {
      for (LineReader lines(file); const auto line = lines.next();)
        refused += continue_prompt(bundle, *line, lines.place(), request, print, progress) ? 0 : 1;
    }
    return refused;
  }
  if (request.streams || request.new_tokens)
    throw InputError("{} holds no language model; drop --stream and --new-tokens",
                     request.bundle.string());

  AnswerStream stream(bundle, request.with_outputs || is_raw(bundle.medium()), prompt, print);
  try {
    for (const std::string& file : files) {
      if (is_in_files(bundle.medium()) && file != "-") {
        stream.add(file, file);
        continue;
      }
      LineReader lines(file);
      while (const auto line = lines.next()) {
        stream.add(*line, lines.place());
        if (lines.would_wait()) stream.flush();
      }
    }
  } catch (const InputError&) {
    stream.flush();
    throw;
  }
  stream.flush();
  return stream.refused();
}

}  // namespace mlrace
