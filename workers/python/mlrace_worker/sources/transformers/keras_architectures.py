"""Where a checkpoint's weights go in the Keras models that have no converter, or a faulty one.

Each function builds a backbone from `models`, which is keras-hub's or keras-nlp's, and returns it
with the map of its weights.
"""

from __future__ import annotations

from typing import Any, Callable, Mapping, Tuple

from ...models.keras_weights import WeightMap, Weights

Config = Mapping[str, Any]
Builder = Callable[[Any, Config, Weights], Tuple[Any, WeightMap]]


def _attention(layer: Any, prefix: str, names: tuple[str, str, str, str]) -> WeightMap:
    """`names` are the checkpoint's for the query, key, value and output layers."""
    parts = (layer._query_dense, layer._key_dense, layer._value_dense, layer._output_dense)
    return ((part, f"{prefix}.{name}") for part, name in zip(parts, names))


def _bert_sizes(config: Config) -> dict[str, Any]:
    return {
        "vocabulary_size": config["vocab_size"],
        "num_layers": config["num_hidden_layers"],
        "num_heads": config["num_attention_heads"],
        "hidden_dim": config["hidden_size"],
        "intermediate_dim": config["intermediate_size"],
    }


def _bert_layers(model: Any) -> WeightMap:
    yield model.token_embedding, "embeddings.word_embeddings"
    yield model.embeddings_layer_norm, "embeddings.LayerNorm"
    for index, layer in enumerate(model.transformer_layers):
        path = f"encoder.layer.{index}"
        names = ("self.query", "self.key", "self.value", "output.dense")
        yield from _attention(layer._self_attention_layer, f"{path}.attention", names)
        yield layer._self_attention_layer_norm, f"{path}.attention.output.LayerNorm"
        yield layer._feedforward_intermediate_dense, f"{path}.intermediate.dense"
        yield layer._feedforward_output_dense, f"{path}.output.dense"
        yield layer._feedforward_layer_norm, f"{path}.output.LayerNorm"


def bert(models: Any, config: Config, weights: Weights) -> tuple[Any, WeightMap]:
    """keras-hub's converter needs a pooler, and assumes two segments."""
    model = models.BertBackbone(
        **_bert_sizes(config),
        max_sequence_length=config["max_position_embeddings"],
        num_segments=config["type_vocab_size"],
    )

    def weight_map() -> WeightMap:
        yield model.position_embedding, "embeddings.position_embeddings"
        yield model.segment_embedding, "embeddings.token_type_embeddings"
        yield from _bert_layers(model)

    return model, weight_map()


def roberta(models: Any, config: Config, weights: Weights) -> tuple[Any, WeightMap]:
    """keras-hub's converter drops the segment embedding, which is added at every position."""
    first = config["pad_token_id"] + 1  # Its positions count from after the padding index.
    length = config["max_position_embeddings"] - first
    model = models.RobertaBackbone(**_bert_sizes(config), max_sequence_length=length)

    def weight_map() -> WeightMap:
        yield (
            model.embeddings.position_embedding.position_embeddings,
            weights["embeddings.position_embeddings.weight"][first:]
            + weights["embeddings.token_type_embeddings.weight"][0],
        )
        yield from _bert_layers(model)

    return model, weight_map()


def gpt2(models: Any, config: Config, weights: Weights) -> tuple[Any, WeightMap]:
    width = config["n_embd"]
    model = models.GPT2Backbone(
        vocabulary_size=config["vocab_size"],
        num_layers=config["n_layer"],
        num_heads=config["n_head"],
        hidden_dim=width,
        intermediate_dim=config["n_inner"] or 4 * width,
        max_sequence_length=config["n_positions"],
    )

    # GPT-2 stores its matrices as Keras does, and query, key and value side by side.
    def dense(layer: Any, name: str, part: slice = slice(None)) -> WeightMap:
        yield layer.kernel, weights[f"{name}.weight"][:, part]
        yield layer.bias, weights[f"{name}.bias"][part]

    def weight_map() -> WeightMap:
        yield model.token_embedding, "wte"
        yield model.position_embedding, "wpe"
        yield model.layer_norm, "ln_f"
        for index, layer in enumerate(model.transformer_layers):
            path, attention = f"h.{index}", layer._self_attention_layer
            fused = (attention._query_dense, attention._key_dense, attention._value_dense)
            for n, part in enumerate(fused):
                yield from dense(part, f"{path}.attn.c_attn", slice(n * width, (n + 1) * width))
            yield from dense(attention._output_dense, f"{path}.attn.c_proj")
            yield from dense(layer._feedforward_intermediate_dense, f"{path}.mlp.c_fc")
            yield from dense(layer._feedforward_output_dense, f"{path}.mlp.c_proj")
            yield layer._self_attention_layer_norm, f"{path}.ln_1"
            yield layer._feedforward_layer_norm, f"{path}.ln_2"

    return model, weight_map()


def xlnet(models: Any, config: Config, weights: Weights) -> tuple[Any, WeightMap]:
    model = models.XLNetBackbone(
        vocabulary_size=config["vocab_size"],
        num_layers=config["n_layer"],
        num_heads=config["n_head"],
        hidden_dim=config["d_model"],
        intermediate_dim=config["d_inner"],
        activation=config["ff_activation"],
    )

    def weight_map() -> WeightMap:
        yield model.token_embedding, "word_embedding"
        for index, layer in enumerate(model.transformer_layers):
            path, attention = f"layer.{index}", layer.relative_attention
            for variable, name in (
                (attention._query_dense.kernel, "q"),
                (attention._key_dense.kernel, "k"),
                (attention._value_dense.kernel, "v"),
                (attention._output_dense.kernel, "o"),
                (attention._encoding_dense.kernel, "r"),
                (layer.content_attention_bias, "r_w_bias"),
                (layer.positional_attention_bias, "r_r_bias"),
                (layer.segment_attention_bias, "r_s_bias"),
                (layer.segment_encoding, "seg_embed"),
            ):
                yield variable, weights[f"{path}.rel_attn.{name}"]
            yield layer.layer_norm, f"{path}.rel_attn.layer_norm"
            yield layer.feedforward_intermediate_dense, f"{path}.ff.layer_1"
            yield layer.feedforward_output_dense, f"{path}.ff.layer_2"
            yield layer.layer_norm_ff, f"{path}.ff.layer_norm"

    return model, weight_map()


def t5(models: Any, config: Config, weights: Weights) -> tuple[Any, WeightMap]:
    is_gated = config["feed_forward_proj"].startswith("gated-")
    # The original T5 ties its head to the embeddings, and later ones store their own.
    head = weights.get("lm_head.weight")
    is_tied = head is None or (head == weights["shared.weight"]).all()
    model = models.T5Backbone(
        vocabulary_size=config["vocab_size"],
        num_layers=config["num_layers"],
        num_heads=config["num_heads"],
        hidden_dim=config["d_model"],
        intermediate_dim=config["d_ff"],
        key_value_dim=config["d_kv"],
        activation="relu",  # The loader puts the config's in its place.
        use_gated_activation=is_gated,
        tie_embedding_weights=is_tied,
    )

    def attention(layer: Any, norm: Any, path: str, name: str) -> WeightMap:
        parts = (layer.query_projector, layer.key_projector, layer.value_projector)
        for part, letter in zip((*parts, layer.output_projector), "qkvo"):
            yield part, f"{path}.{name}.{letter}"
        yield norm, f"{path}.layer_norm"
        if layer.use_relative_attention_bias:
            bias = weights[f"{path}.{name}.relative_attention_bias.weight"]
            yield layer.relative_attention_bias, bias

    def block(layer: Any, path: str) -> WeightMap:
        norm = layer.self_attention_layer_norm
        yield from attention(layer.self_attention, norm, f"{path}.0", "SelfAttention")
        if layer.is_decoder:
            norm = layer.cross_attention_layer_norm
            yield from attention(layer.cross_attention, norm, f"{path}.1", "EncDecAttention")
        path += ".2" if layer.is_decoder else ".1"
        yield layer.input_projector, f"{path}.DenseReluDense.{'wi_0' if is_gated else 'wi'}"
        if is_gated:
            yield layer.gate_projector, f"{path}.DenseReluDense.wi_1"
        yield layer.output_projector, f"{path}.DenseReluDense.wo"
        yield layer.layer_norm, f"{path}.layer_norm"

    def weight_map() -> WeightMap:
        yield model.token_embedding, "shared"
        if not is_tied:
            yield model.token_embedding.reverse_embeddings, weights["lm_head.weight"].T
        for side in ("encoder", "decoder"):
            yield getattr(model, f"{side}_layer_norm"), f"{side}.final_layer_norm"
            for index, layer in enumerate(getattr(model, f"{side}_transformer_layers")):
                yield from block(layer, f"{side}.block.{index}.layer")

    return model, weight_map()


def whisper(models: Any, config: Config, weights: Weights) -> tuple[Any, WeightMap]:
    model = models.WhisperBackbone(
        vocabulary_size=config["vocab_size"],
        num_layers=config["encoder_layers"],
        num_heads=config["encoder_attention_heads"],
        hidden_dim=config["d_model"],
        intermediate_dim=config["encoder_ffn_dim"],
        num_mels=config["num_mel_bins"],
        max_encoder_sequence_length=2 * config["max_source_positions"],
        max_decoder_sequence_length=config["max_target_positions"],
    )

    def weight_map() -> WeightMap:
        yield model.encoder_conv_layer_1, "encoder.conv1"
        yield model.encoder_conv_layer_2, "encoder.conv2"
        yield model.encoder_position_embedding, "encoder.embed_positions"
        yield model.token_embedding, "decoder.embed_tokens"
        yield model.decoder_embeddings.position_embedding, "decoder.embed_positions"
        names = ("q_proj", "k_proj", "v_proj", "out_proj")
        for side in ("encoder", "decoder"):
            yield getattr(model, f"{side}_layer_norm"), f"{side}.layer_norm"
            for index, layer in enumerate(getattr(model, f"{side}_transformer_layers")):
                path = f"{side}.layers.{index}"
                yield from _attention(layer._self_attention_layer, f"{path}.self_attn", names)
                yield layer._self_attention_layer_norm, f"{path}.self_attn_layer_norm"
                if side == "decoder":
                    yield from _attention(
                        layer._cross_attention_layer, f"{path}.encoder_attn", names
                    )
                    yield layer._cross_attention_layer_norm, f"{path}.encoder_attn_layer_norm"
                yield layer._feedforward_intermediate_dense, f"{path}.fc1"
                yield layer._feedforward_output_dense, f"{path}.fc2"
                yield layer._feedforward_layer_norm, f"{path}.final_layer_norm"

    return model, weight_map()


def resnet(models: Any, config: Config, weights: Weights) -> tuple[Any, WeightMap]:
    is_bottleneck = config["layer_type"] == "bottleneck"
    depths = config["depths"]
    first_stride = 2 if config["downsample_in_first_stage"] else 1
    model = models.ResNetBackbone(
        input_conv_filters=[config["embedding_size"]],
        input_conv_kernel_sizes=[7],
        stackwise_num_filters=[n // 4 if is_bottleneck else n for n in config["hidden_sizes"]],
        stackwise_num_blocks=depths,
        stackwise_num_strides=[first_stride] + [2] * (len(depths) - 1),
        block_type=f"{config['layer_type']}_block",
        image_shape=(None, None, config["num_channels"]),
    )

    def weight_map() -> WeightMap:
        # Each unit is a convolution with its batch norm: Keras's name, and the checkpoint's.
        units = {"conv1": "embedder.embedder"}
        for stage, depth in enumerate(depths):
            for block in range(depth):
                name, path = f"stack{stage}_block{block}", f"encoder.stages.{stage}.layers.{block}"
                if f"{path}.shortcut.convolution.weight" in weights:
                    units[f"{name}_0"] = f"{path}.shortcut"
                for index in range(3 if is_bottleneck else 2):
                    units[f"{name}_{index + 1}"] = f"{path}.layer.{index}"
        for name, path in units.items():
            yield model.get_layer(f"{name}_conv"), f"{path}.convolution"
            yield model.get_layer(f"{name}_bn"), f"{path}.normalization"

    return model, weight_map()


ARCHITECTURES: dict[str, Builder] = {
    "bert": bert,
    "gpt2": gpt2,
    "resnet": resnet,
    "roberta": roberta,
    "t5": t5,
    "whisper": whisper,
    "xlm-roberta": roberta,
    "xlnet": xlnet,
}
