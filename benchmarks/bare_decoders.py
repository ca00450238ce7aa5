"""A contender that generates through a runtime's own Python interface, as its maker shows."""

import json
from collections.abc import Callable
from typing import Any

Step = Callable[[], object]


def onnxruntime_genai(folder: str, prompt: list[int], count: int, threads: int) -> Step:
    import onnxruntime_genai as genai

    config = genai.Config(folder)
    session = {"session_options": {"intra_op_num_threads": threads}}
    config.overlay(json.dumps({"model": {"decoder": session}}))
    model = genai.Model(config)

    def step() -> None:
        params = genai.GeneratorParams(model)
        params.set_search_options(max_length=len(prompt) + count)
        generator = genai.Generator(model, params)
        generator.append_tokens(prompt)
        for _ in range(count):
            generator.generate_next_token()

    return step


def openvino(folder: str, prompt: list[int], count: int, threads: int) -> Step:
    """A plain loop, since openvino-genai refuses a graph that picks the positions of its logits."""
    import numpy as np
    import openvino

    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = openvino.compile_model(f"{folder}/model.xml", "CPU", settings).create_infer_request()

    def step() -> None:
        request.reset_state()
        tokens, seen = prompt, 0
        for _ in range(count):
            seen += len(tokens)
            inputs = {
                "input_ids": np.array([tokens]),
                "position_ids": np.arange(seen - len(tokens), seen)[None],
                "attention_mask": np.ones((1, seen), np.int64),
                "logits_to_keep": np.array([len(tokens) - 1]),
                "beam_idx": np.zeros(1, np.int32),
            }
            tokens = [int(request.infer(inputs, share_inputs=True, share_outputs=True)[0].argmax())]

    return step


def ctranslate2(folder: str, prompt: list[int], count: int, threads: int) -> Step:
    import ctranslate2

    generator = ctranslate2.Generator(folder, compute_type="int8", intra_threads=threads)
    return lambda: generator.generate_batch(
        [list(map(str, prompt))], min_length=count, max_length=count, include_prompt_in_result=False
    )


def prepare(case: Any) -> Step:
    make_step = globals()[case.options["runtime"].replace("-", "_")]
    prompt = [int(token) for token in case.inputs["input_ids"][0]]
    generate = make_step(case.options["folder"], prompt, case.new_tokens, case.threads)

    def step() -> None:
        generate()

    return step
