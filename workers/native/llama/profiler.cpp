#include "llama/profiler.hpp"

#include <map>
#include <string_view>
#include <utility>

#include "support/text.hpp"

namespace mlrace::llama {
namespace {

// mlrace skips each step of a scope that the model lacks. So a scope lists what Llama, GPT-2 and
// their relatives call a module.
constexpr const char* kBody = "model/transformer/";
constexpr const char* kAttention = "self_attn/attn/";

std::string module_with(const std::string& weight) {
  static const StringMap modules{{"token_embd", "embed_tokens/wte"},
                                 {"position_embd", "wpe"},
                                 {"output_norm", "norm/ln_f/final_layernorm"},
                                 {"attn_norm", "input_layernorm/ln_1"},
                                 {"attn_q", "self_attn/q_proj"},
                                 {"attn_k", "self_attn/k_proj"},
                                 {"attn_v", "self_attn/v_proj"},
                                 {"attn_q_norm", "self_attn/q_norm"},
                                 {"attn_k_norm", "self_attn/k_norm"},
                                 {"attn_qkv", "self_attn/attn/qkv_proj/c_attn"},
                                 {"attn_output", "self_attn/attn/o_proj/c_proj/dense"},
                                 {"ffn_norm", "post_attention_layernorm/ln_2"},
                                 {"ffn_gate", "mlp/gate_proj"},
                                 {"ffn_up", "mlp/up_proj/gate_up_proj/c_fc/fc1"},
                                 {"ffn_down", "mlp/down_proj/c_proj/fc2"},
                                 {"ffn_gate_inp", "mlp/gate"}};
  if (weight.ends_with("_exps")) return "mlp/experts";
  return modules.contains(weight) ? modules.at(weight) : "";
}

}  // namespace

worker::Profile NodeProfiler::record(const std::function<void()>& call) {
  observer_.self = this;
  call();
  observer_.self = nullptr;
  return {std::exchange(operators_, {})};
}

std::vector<TensorView> NodeProfiler::watch(const std::function<void()>& call) {
  outputs_.clear();
  is_watching_ = true;
  record(call);
  is_watching_ = false;
  std::vector<TensorView> views;
  views.reserve(outputs_.size());
  for (const auto& [name, values] : outputs_)
    views.push_back({name, "F32", {std::ssize(values)}, std::as_bytes(std::span(values))});
  return views;
}

void NodeProfiler::see(void* self, const MlraceLlamaNode* node) {
  auto& profiler = *static_cast<NodeProfiler*>(self);
  const std::string scope = profiler.scope_of(*node);
  // A norm scales by its weight in a node of its own, and only that one tells which norm it is.
  if (!profiler.operators_.empty() && profiler.operators_.back().name.ends_with("NORM"))
    profiler.operators_.back().scopes = {scope};
  profiler.operators_.push_back({node->operation, {scope}, node->start_ns, node->ns});
  if (profiler.is_watching_ && node->values != nullptr &&
      std::string_view(node->name).starts_with("l_out")) {
    profiler.outputs_.emplace_back(scope + std::to_string(profiler.outputs_.size()) + "_output",
                                   std::vector(node->values, node->values + node->count));
  }
}

std::string NodeProfiler::scope_of(const MlraceLlamaNode& node) {
  const std::string_view operation = node.operation;
  const Strings weight = split(node.weight, '.');  // As in blk.3.attn_q.weight.
  if (weight.size() > 2 && weight[0] == "blk") {
    layer_ = std::string(kBody) + "layers/h/" + weight[1] + "/";
    return layer_ + module_with(weight[2]);
  }
  if (!weight.empty() && operation != "ROPE")
    return operation == "MUL_MAT" ? "lm_head" : kBody + module_with(weight[0]);
  for (const char* own : {"ROPE", "FLASH_ATTN_EXT", "SOFT_MAX", "SET_ROWS", "MUL_MAT", "CONT"}) {
    if (operation == own) return layer_ + kAttention;
  }
  const bool activates = operation.ends_with("LU");  // As SWIGLU, GELU and SILU do.
  return activates ? layer_ + "mlp/act_fn/activation_fn/act" : layer_;
}

}  // namespace mlrace::llama
