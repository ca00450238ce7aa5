#include "app/serve.hpp"

#include <cstdlib>

#include <unistd.h>

#include "domain/pipeline.hpp"
#include "formats/manifest.hpp"
#include "provision/environment.hpp"
#include "support/json.hpp"

namespace mlrace {
namespace {

constexpr const char* kLlamaServer = "llama-server";

// The server itself names any damage.
bool holds_language_model(const Path& bundle) {
  std::error_code ignored;
  return exists(bundle / fmt::format("{}.json", GenerationRules::kName), ignored);
}

Path find_llama_server(const Context& context) {
  if (const auto own = find_program(kLlamaServer)) return *own;
  const Plan plan;
  Cache cache(context.paths.cache, context.progress);
  const SetupContext setup{plan,  context.catalogue, context.paths,
                           cache, context.progress,  *context.launcher};
  return obtain_environment(environment_for(kLlamaServer, setup), {}, setup).parent_path() /
         kLlamaServer;
}

Strings llama_server_for(const ServeRequest& request, const Context& context) {
  Manifest manifest;
  try {
    manifest = open_bundle(request.bundle);
  } catch (const Error& error) {
    throw InputError("{}", error.what());
  }
  if (manifest.stack != "llama.cpp") {
    throw InputError(
        "a language model is served by llama-server, which cannot read a bundle of {}; tune it "
        "with --stack llama.cpp",
        manifest.stack);
  }
  if (request.port == 0) throw InputError("llama-server needs a --port other than 0");
  const std::string key = environment_variable("MLRACE_SERVE_KEY").value_or("");
  if (key.empty() && !request.needs_no_key &&
      !contains(Strings{"127.0.0.1", "localhost", "::1"}, request.host)) {
    throw InputError(
        "other machines could reach {}; set a key in MLRACE_SERVE_KEY, or add --no-key",
        request.host);
  }
  Strings words{find_llama_server(context),
                "--model",
                request.bundle / manifest.graphs.at(Manifest::kModel).file,
                "--threads",
                std::to_string(manifest.threads),
                "--host",
                request.host,
                "--port",
                std::to_string(request.port),
                "--offline"};
  if (const auto attention = manifest.options.find("attention");
      attention != manifest.options.end())
    words.insert(words.end(), {"--flash-attn", attention->second == "fused" ? "on" : "off"});
  if (!key.empty()) setenv("LLAMA_API_KEY", key.c_str(), 1);
  return words;
}

}  // namespace

void become_server(const ServeRequest& request, const Context& context) {
  Strings words{context.paths.libexec / "mlrace-serve", "--host=" + request.host,
                fmt::format("--port={}", request.port), request.bundle};
  if (request.needs_no_key) words.emplace_back("--no-key");
  if (holds_language_model(request.bundle)) words = llama_server_for(request, context);
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execv(arguments.front(), arguments.data());
  throw Error("cannot start {}: {}", words.front(), last_system_error());
}

}  // namespace mlrace
