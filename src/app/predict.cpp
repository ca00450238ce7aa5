#include "app/predict.hpp"

#include "answer_json.hpp"
#include "app/example_lines.hpp"
#include "support/error.hpp"

namespace mlrace {
namespace {

// Gathers examples into the bundle's batches, and prints their answers in order.
class AnswerStream {
 public:
  AnswerStream(const Bundle& bundle, bool with_outputs,
               std::function<void(const std::string&)> print)
      : bundle_(bundle), with_outputs_(with_outputs), print_(std::move(print)) {}

  void add(const std::string& line, const std::string& place) {
    try {
      examples_.push_back(example_in(line, bundle_.medium()));
      places_.push_back(place);
    } catch (const Error& error) {
      flush();
      refuse(place, error);
    }
    if (examples_.size() == bundle_.batch()) flush();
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
  std::function<void(const std::string&)> print_;
  std::vector<Bundle::Example> examples_;
  Strings places_;
  std::size_t refused_ = 0;
};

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
  AnswerStream stream(bundle, request.with_outputs || is_raw(bundle.medium()), print);
  try {
    for (const std::string& file : request.files.empty() ? Strings{"-"} : request.files) {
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
