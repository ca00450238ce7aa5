#include "tune/recipe_text.hpp"

#include <algorithm>

#include "protocol/requests.hpp"
#include "provision/scratch.hpp"
#include "tasks/inputs.hpp"

namespace mlrace {
namespace {

struct WriteRecipe {
  Json load;
  request::Prepare prepare;
  std::optional<Path> folder;
  std::optional<std::string> hub_id;
  std::optional<std::string> revision;
  MLRACE_REQUEST("write_recipe", load, prepare, folder, hub_id, revision)
};

struct WrittenRecipe {
  std::string text;
  MLRACE_FIELDS(text)
};

}  // namespace

std::string RecipeText::of(const WorkerSpec& worker, Case spec, const std::optional<Path>& folder) {
  // Its example is made up, so that nothing of the user's data is written into it.
  InputRecipe inputs = checkpoint_.signature.recipe;
  inputs.texts.clear();
  if (!spec.seq)
    spec.seq = std::min(kDefaultSeq, checkpoint_.signature.max_tokens.value_or(kDefaultSeq));
  spec = fit_to_inputs(std::move(spec), inputs);
  const Scratch scratch(setup_.paths.scratch);
  const Path example = scratch.folder() / "inputs.safetensors";
  write_inputs(inputs, spec, example);

  WriteRecipe request{parse_json(load_request(worker, spec)),
                      {spec.batch, spec.seq, spec.new_tokens, example},
                      folder};
  if (model_.origin == ModelOrigin::hub && files_.folder == checkpoint_.folder) {
    request.hub_id = model_.location;
    request.revision = files_.revision;
  }
  return pythons_.ask<WrittenRecipe>(Path(worker.command.arguments.front()), request).text;
}

}  // namespace mlrace
