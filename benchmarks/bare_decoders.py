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
    import numpy as np
    import openvino
    import openvino_genai

    ids = np.array([prompt], np.int64)
    inputs = openvino_genai.TokenizedInputs(
        openvino.Tensor(ids), openvino.Tensor(np.ones_like(ids))
    )
    # Every step has the same prompt, which its cache of prefixes must not remember.
    pipeline = openvino_genai.LLMPipeline(
        folder, "CPU", INFERENCE_NUM_THREADS=threads, ATTENTION_BACKEND="SDPA"
    )
    return lambda: pipeline.generate(inputs, max_new_tokens=count, ignore_eos=True)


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
