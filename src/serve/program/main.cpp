// The server of one bundle. `mlrace serve` starts it, and a bundle may hold a copy.

#include <cstdio>
#include <tuple>
#include <utility>

#include <getopt.h>

#include "formats/manifest.hpp"
#include "serve/program/http_server.hpp"
#include "support/paths.hpp"
#include "support/record.hpp"

namespace mlrace::serve {
namespace {

constexpr const char* kUsage = "usage: mlrace-serve BUNDLE [--host HOST] [--port PORT] [--no-key]";

struct Arguments {
  Path bundle;
  Access access;
};

Arguments read_arguments(std::span<char*> words) {
  constexpr auto kOptions = std::to_array<option>({{"host", required_argument, nullptr, 'h'},
                                                   {"port", required_argument, nullptr, 'p'},
                                                   {"no-key", no_argument, nullptr, 'n'},
                                                   {}});
  Arguments given;
  const auto count = static_cast<int>(words.size());
  for (int letter = 0;
       (letter = getopt_long(count, words.data(), "", kOptions.data(), nullptr)) != -1;) {
    if (letter == 'h') {
      given.access.host = optarg;
    } else if (letter == 'n') {
      given.access.is_open = true;
    } else if (const std::int64_t port = letter == 'p' ? parse_integer(optarg).value_or(-1) : -1;
               std::in_range<std::uint16_t>(port)) {
      given.access.port = static_cast<std::uint16_t>(port);
    } else {
      throw InputError("{}", kUsage);
    }
  }
  if (optind + 1 != count) throw InputError("{}", kUsage);
  given.bundle = words.back();
  given.access.key = environment_variable("MLRACE_SERVE_KEY");
  if (given.access.key == "") given.access.key.reset();
  return given;
}

// The bundle has checked these files. Each of its threads is to get a full share of a batch.
ServedModel describe(const Path& folder, const Bundle& bundle) {
  static_cast<void>(bundle.medium());
  if (bundle.generates())
    throw InputError("{} holds a language model; use mlrace serve", folder.string());
  const Json manifest = parse_json(read_text_file(folder / kManifestFile));
  const Json::json_pointer name("/about/model");
  const Json::json_pointer rules("/processors/pipeline");
  const auto tuned = manifest.value("batch_tokens", std::size_t{0});
  return {.name = manifest.contains(name) ? manifest[name].get<std::string>() : "model",
          .rules = read_record<Pipeline>(folder / manifest.value(rules, "pipeline.json")),
          .ports = bundle.inputs(),
          .precision = manifest.at("precision"),
          .batch_tokens = tuned > 0 ? tuned
                                    : Manifest::kBatchTokensAThread *
                                          manifest.at("threads").get<std::size_t>()};
}

void run(const Arguments& given) {
  const Bundle bundle(given.bundle);
  const ServedModel model = describe(given.bundle, bundle);
  if (const std::string caveat = bundle.caveat(); !caveat.empty())
    fmt::print(stderr, "{}\n", caveat);
  const Batcher::Size size =
      model.rules.reads_text()
          ? Batcher::Size{model.batch_tokens, std::max<std::size_t>(1, model.rules.text.max_tokens)}
          : Batcher::Size{bundle.batch(), 1};
  Batcher batcher([&](const auto& examples) { return bundle.predict(examples); }, size);
  serve_http(given.access, model, batcher,
             [](const std::string& url) { fmt::print(stderr, "Listening on {}\n", url); });
}

}  // namespace
}  // namespace mlrace::serve

int main(int argc, char** argv) try {
  mlrace::serve::run(mlrace::serve::read_arguments({argv, static_cast<std::size_t>(argc)}));
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fputs(("mlrace: " + std::string(error.what()) + "\n").c_str(), stderr);
  const bool is_bad_input = dynamic_cast<const mlrace::InputError*>(&error) != nullptr ||
                            dynamic_cast<const mlrace::BundleError*>(&error) != nullptr;
  return is_bad_input ? 2 : 1;
}
