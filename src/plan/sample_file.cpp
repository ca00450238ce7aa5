#include "plan/sample_file.hpp"

#include <algorithm>

#include "models/table.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/line_reader.hpp"

namespace mlrace {
namespace {

bool has_extension(const std::string& file, const Strings& extensions) {
  return contains(extensions, lowercase(Path(file).extension().string()));
}

Strings read_texts(const std::string& file) {
  if (has_extension(file, {".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff",
                           ".wav", ".flac", ".mp3", ".ogg"})) {
    throw InputError(
        "{} is an image or a sound, and --inputs takes only text; drop it, and mlrace makes up the "
        "model's input",
        file);
  }
  constexpr Bytes kLargest = 4 * kMiB;
  Strings texts;
  Bytes size = 0;
  for (LineReader lines(user_path(file)); auto line = lines.next();) {
    size += line->size() + 1;
    if (size > kLargest)
      throw InputError("{} is larger than {}; check that it is the right file", file,
                       format_bytes(kLargest));
    if (!is_utf8(*line) || line->find('\0') != std::string::npos) throw not_utf8(file);
    if (const auto text = trim(*line); !text.empty()) texts.emplace_back(text);
  }
  if (texts.empty()) throw InputError("{} holds no text; put one sample on each line", file);
  return texts;
}

}  // namespace

void read_texts_again(Plan& plan) {
  if (!plan.text_file) return;
  plan.texts = read_texts(plan.text_file->path);
  if (digest(plan.texts) != plan.text_file->digest)
    throw InputError("{} has changed since the run began; start a new run", plan.text_file->path);
}

void take_sample_file(Plan& plan, const std::string& file) {
  const bool holds_tensors = has_extension(file, {".npz", ".npy", ".safetensors"});
  for (const Model& model : plan.models) {
    if (source_of(model).traits().takes_feed == holds_tensors) continue;
    if (holds_tensors) {
      throw InputError("{} holds tensors, which only a graph file takes; give {} a file of texts",
                       file, model.name);
    }
    throw InputError(
        "{} is a graph, which takes tensors; give --inputs a .npz or .safetensors file",
        model.name);
  }
  if (!holds_tensors) {
    plan.texts = read_texts(file);
    plan.text_file = {user_path(file), digest(plan.texts)};
    return;
  }
  const Path path = user_path(file);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) {
    throw InputError("there is no file {}; check the path of --inputs", file);
  }
  plan.examples = path;
}

}  // namespace mlrace
