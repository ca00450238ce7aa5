#pragma once

#include <string_view>

#include "exchange/result_file.hpp"

namespace mlrace {

/// Reads the CSV of Hugging Face's 2019 benchmark script (`model,1x8,1x64,...`) or of its 2020
/// successor (`model,batch_size,sequence_length,result`), as a spreadsheet may have saved it.
/// Throws Error.
Run read_transformers_csv(std::string_view text, const ImportHints& hints, Progress& progress);

}  // namespace mlrace
