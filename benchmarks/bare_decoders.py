"""Prints the seconds for a token in a runtime's own Python interface, used as its maker shows."""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

REPEATS = 5
# Generates so many tokens.
Generate = Callable[[int], object]


def onnxruntime_genai(folder: Path, prompt: list[int], threads: int) -> Generate:
    import onnxruntime_genai as genai

    config = genai.Config(str(folder))
    options = f'{{"session_options": {{"intra_op_num_threads": {threads}}}}}'
    config.overlay(f'{{"model": {{"decoder": {options}}}}}')
    model = genai.Model(config)

    def generate(count: int) -> None:
        params = genai.GeneratorParams(model)
        params.set_search_options(max_length=len(prompt) + count, min_length=len(prompt) + count)
        generator = genai.Generator(model, params)
        generator.append_tokens(prompt)
        while not generator.is_done():
            generator.generate_next_token()

    return generate


def openvino(folder: Path, prompt: list[int], threads: int) -> Generate:
    import numpy as np
    import openvino
    import openvino_genai

    ids = np.array([prompt], np.int64)
    inputs = openvino_genai.TokenizedInputs(
        openvino.Tensor(ids), openvino.Tensor(np.ones_like(ids))
    )
    pipeline = openvino_genai.LLMPipeline(folder, "CPU", INFERENCE_NUM_THREADS=threads)
    return lambda count: pipeline.generate(inputs, max_new_tokens=count, ignore_eos=True)


def ctranslate2(folder: Path, prompt: list[int], threads: int) -> Generate:
    import ctranslate2

    generator = ctranslate2.Generator(str(folder), compute_type="int8", intra_threads=threads)
    return lambda count: generator.generate_batch(
        [list(map(str, prompt))], min_length=count, max_length=count, include_prompt_in_result=False
    )


def seconds_for(generate: Generate, count: int) -> float:
    start = time.perf_counter()
    generate(count)
    return time.perf_counter() - start


def main() -> None:
    runtime, folder = sys.argv[1].replace("-", "_"), Path(sys.argv[2])
    length, new_tokens, threads = map(int, sys.argv[3:])
    generate = globals()[runtime](folder, list(range(100, 100 + length)), threads)
    generate(new_tokens)
    times = [seconds_for(generate, new_tokens) - seconds_for(generate, 1) for _ in range(REPEATS)]
    print(statistics.median(times) / (new_tokens - 1))


if __name__ == "__main__":
    main()
