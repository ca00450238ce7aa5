#include "provision/cache.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "domain/json.hpp"
#include "support/json.hpp"
#include "support/names.hpp"

namespace mlrace::cli {
namespace {

struct Request {
  bool clear = false;
  std::optional<CacheKind> kind;
};

Request parse_request(const Strings& operands) {
  const Strings actions{"list", "clear"};
  if (operands.empty()) return {};
  if (!contains(actions, operands[0])) {
    throw InputError("unknown action '{}'; {}", operands[0], suggest(operands[0], actions));
  }
  Request request{operands[0] == "clear"};
  if (operands.size() == 1) return request;
  request.kind = enum_named<CacheKind>(operands[1]);
  if (!request.kind) {
    throw InputError("unknown kind '{}'; {}", operands[1],
                     suggest(operands[1], all_names<CacheKind>()));
  }
  return request;
}

int cache(const Invocation& invocation) {
  const Request request = parse_request(invocation.operands);
  const Context context = invocation.context();
  Table table{{{"kind"}, {"size", true}, {"entry"}}};
  Json json = Json::array();
  Bytes total = 0;
  for (const Cache::Entry& entry : Cache(context.paths.cache, context.progress).entries()) {
    if (request.kind && entry.kind != request.kind) continue;
    const Bytes size = folder_size(entry.folder);
    if (request.clear && !Cache::remove(entry)) {
      context.progress.note(fmt::format("Kept {}, which a run is using", entry.label));
      continue;
    }
    total += size;
    table.rows.push_back({{std::string(name_of(entry.kind)), format_bytes(size), entry.label}});
    json.push_back({{"kind", name_of(entry.kind)},
                    {"label", entry.label},
                    {"bytes", size},
                    {"path", entry.folder}});
  }
  Document document;
  if (!json.empty()) document.emplace_back(table);
  document.emplace_back(
      Paragraph{fmt::format("{} {} {}", format_bytes(total), request.clear ? "removed from" : "in",
                            context.paths.cache.string())});
  print_listing(invocation.options, document, json);
  return kSuccess;
}

}  // namespace

Subcommand cache_command() {
  return {
      "cache",
      "List or clear cached environments, models, exports, compiled code and references",
      {"ACTION",
       "list or clear; then environments, models, exports, compiled or references, to narrow it", 0,
       2},
      {kListingFormatOption},
      "  mlrace cache\n"
      "  mlrace cache clear exports",
      cache};
}

}  // namespace mlrace::cli
