#pragma once

#include <vector>

#include "models/model_source.hpp"

namespace mlrace {

/// Every model source. Where several claim a model, the first has it.
const std::vector<const ModelSource*>& model_sources();

/// The source for which this local path is a model all by itself, or null.
const ModelSource* source_for_path(const Path& path);

/// The source of a folder or a repository with these files.
const ModelSource& source_for_files(const Strings& names);

/// The source of the model whose main file this is, among `names`. Throws InputError.
const ModelSource& source_for_config(const Path& main, const Strings& names);

/// The model's source, as far as can be told before any file is read. Throws InputError.
const ModelSource& source_of(const Model& model);

}  // namespace mlrace
