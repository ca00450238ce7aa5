#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "domain/pipeline.hpp"
#include "mlrace/bundle.hpp"
#include "support/error.hpp"

namespace mlrace::serve {

enum class Code {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  not_found = 404,
  wrong_method = 405,
  too_large = 413,
  invalid = 422,
  wrong_model = 424,
  overloaded = 429,
  failed = 500,
};

/// What the protocols need to know of the bundle.
struct ServedModel {
  std::string name;
  Pipeline rules;
  std::vector<Bundle::Port> ports;
  std::string precision;
  std::size_t batch_tokens = 1;
};

/// Its views last for the call that is given it.
struct Request {
  std::string_view method;
  std::string_view path;
  std::string_view body;
  std::string_view json_length;  ///< The header of that meaning in KServe's protocol, if any.
};

/// What is sent back.
struct Response {
  std::string body;
  Code code = Code::ok;
  std::string_view type = "application/json";
};

using Answers = std::vector<Bundle::Answer>;

/// A request that the model must answer.
struct Job {
  std::vector<Bundle::Example> examples;
  std::function<std::string(const Answers&)> write;  ///< Throws Refusal.
};

using Routed = std::variant<Response, Job>;

/// Why a request gets no answer.
class Refusal : public Error {
 public:
  template <typename... Args>
  Refusal(Code code, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), code_(code) {}

  [[nodiscard]] Code code() const { return code_; }

 private:
  Code code_;
};

/// One family of paths, with its own way to tell of a fault.
struct Dialect {
  /// Empty for a path that it does not have. Throws Refusal.
  std::optional<Routed> (*route)(const ServedModel&, const Request&);
  Response (*refuse)(const Refusal&);
};

Dialect openai_dialect();
Dialect tei_dialect();
Dialect kserve_dialect();

/// Reads a request, in the dialect of its path. It never throws for what the request holds.
Routed route(const ServedModel& model, const Request& request);

/// In the dialect of the path.
Response refusal_at(std::string_view path, const Refusal& refusal);

}  // namespace mlrace::serve
