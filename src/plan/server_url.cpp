#include "plan/server_url.hpp"

#include <re2/re2.h>

#include "domain/catalogue.hpp"
#include "support/error.hpp"

namespace mlrace {

Contender contender_at_url(const std::string& url) {
  if (url.find_first_of("@?#") != std::string::npos) {
    throw InputError(
        "a URL is stored with the run, so it cannot hold a password or a query; put "
        "the key into the variable MLRACE_API_KEY");
  }
  static const RE2 form(R"((?i)(https?)://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[!-~]*?)?)"
                        R"((?:/chat/completions|/completions|/embeddings)?/*)");
  std::string scheme;
  std::string host;
  std::string port;
  std::string path;
  if (!RE2::FullMatch(url, form, &scheme, &host, &port, &path))
    throw InputError("a URL in --stack is not of the form http://HOST:PORT/v1; mend it");
  return {.name = host + port,
          .stack = std::string(Catalogue::kUrl),
          .url = fmt::format("{}://{}{}{}", lowercase(scheme), host, port,
                             path.size() > 1 ? path : "/v1")};
}

}  // namespace mlrace
