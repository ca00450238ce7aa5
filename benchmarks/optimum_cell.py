"""One cell in optimum-benchmark, at its defaults: BACKEND MODEL BATCH SEQ."""

import sys

import optimum_benchmark as ob


def main(backend: str, model: str, batch: str, seq: str) -> None:
    backend_config = {"pytorch": ob.PyTorchConfig, "onnxruntime": ob.ORTConfig}[backend]
    # Without the last, it makes position_ids, which DistilBERT does not take.
    shapes = {"batch_size": int(batch), "sequence_length": int(seq), "max_position_embeddings": 1}
    config = ob.BenchmarkConfig(
        name="cell",
        launcher=ob.InlineConfig(),  # Its process launcher busy-waits on one of the cores.
        scenario=ob.InferenceConfig(input_shapes=shapes),
        backend=backend_config(
            model=model, device="cpu", task="feature-extraction", library="transformers"
        ),
    )
    print(ob.Benchmark.launch(config).forward.latency.mean)


if __name__ == "__main__":
    main(*sys.argv[1:])
