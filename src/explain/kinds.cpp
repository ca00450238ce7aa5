#include "explain/kinds.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace mlrace {
namespace {

constexpr auto kWords = std::to_array<std::pair<PartKind, std::string_view>>({
    {PartKind::attention, "attention attn scaled_dot sdpa softmax soft_max rope rotary"},
    {PartKind::convolution, "conv"},
    {PartKind::matrix_products, "matmul gemm linear addmm ::mm bmm dot mul_mat fullyconn einsum"},
    {PartKind::normalisation, "norm mvn rms"},
    {PartKind::other, "pool reduce mean ::sum topk argmax sort interpolate resize upsample"},
    {PartKind::activation,
     "elu silu glu tanh sigmoid erf eltwise add mul sub div exp pow sqrt square neg clip where "
     "select maximum"},
    {PartKind::data_movement,
     "copy cast transpose permute reshape view reorder gather embedding index concat ::cat split "
     "slice cont clone ::to pad broadcast tile pack squeeze _rows identity fill zeros"},
});

// Each holds a word of another kind.
constexpr auto kMisleading = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"convert", "cast"}, {"bilinear", ""}, {"expand", "view"}, {"padd", "pad"}});

bool mentions(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

bool runs(const ModuleWork& module, std::string_view word) {
  return std::ranges::any_of(module.operators,
                             [&](const std::string& name) { return mentions(name, word); });
}

}  // namespace

PartKind kind_of_operator(std::string_view name) {
  std::string text = lowercase(name);
  for (const auto& [word, plain] : kMisleading) {
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word))
      text.replace(at, word.size(), plain);
  }
  for (const auto& [kind, words] : kWords) {
    if (std::ranges::any_of(split(words, ' '),
                            [&](const std::string& word) { return mentions(text, word); })) {
      return kind;
    }
  }
  return PartKind::other;
}

std::optional<PartKind> kind_of_module(const ModuleWork& module, bool has_children) {
  if (runs(module, "attention") || (runs(module, "softmax") && runs(module, "bmm")))
    return PartKind::attention;
  if (has_children) return std::nullopt;
  if (module.flops > 0 && mentions(module.class_name, "Rotary")) return PartKind::attention;
  if (module.flops > 0)
    return runs(module, "convolution") ? PartKind::convolution : PartKind::matrix_products;
  if (mentions(module.class_name, "Norm")) return PartKind::normalisation;
  if (mentions(module.class_name, "Embedding")) return PartKind::data_movement;
  if (module.operators.empty()) return PartKind::data_movement;
  return kind_of_operator(join(module.operators, " "));
}

}  // namespace mlrace
