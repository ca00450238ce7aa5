"""Runs the benchmarks, and exits with 1 if any misses its target."""

import sys
import tempfile
from pathlib import Path

import bundle_server
import commands
import drift
import explaining
import false_winners
import further_models
import interfaces
import language_models
import large_data
import library_coverage
import makers
import model_coverage
import overhead
import recipes
import scaling
import serving
import shipping
import supervisor
import timing
import tuning
import waiting
import wall
from bench import Bench

BENCHMARKS = {
    module.__name__: module.measure
    for module in (
        commands,
        scaling,
        large_data,
        supervisor,
        timing,
        wall,
        false_winners,
        drift,
        overhead,
        shipping,
        further_models,
        interfaces,
    )
} | {
    "decoder_interfaces": interfaces.measure_decoder,
    "bundle_memory": interfaces.measure_memory,
    "infinity": bundle_server.measure_infinity,
    "server_overhead": bundle_server.measure_overhead,
    "soak": bundle_server.measure_soak,
    "coverage": model_coverage.measure,
    "libraries": library_coverage.measure,
    "task_overhead": overhead.measure_tasks,
    "keras_overhead": overhead.measure_keras,
    "openvino": makers.measure_openvino,
    "llama": language_models.measure_llama,
    "decoders": language_models.measure_runtimes,
    "perplexity": language_models.measure_perplexity,
    "tune_decoder": language_models.measure_choice,
    "lookup": language_models.measure_lookup,
    "reuse": language_models.measure_reuse,
    "draft": language_models.measure_draft,
    "any_precision": language_models.measure_whole_race,
    "load_accuracy": serving.measure_accuracy,
    "load_capacity": serving.measure_capacity,
    "load_agreement": serving.measure_agreement,
    "server_winners": serving.measure_false_winners,
    "explain": explaining.measure_accounts,
    "planted": explaining.measure_planted,
    "peak": makers.measure_peak,
    "forked_winners": false_winners.measure_forked,
    "forks": waiting.measure_forks,
    "wait_training": waiting.measure_training,
    "wait_gpu_grid": waiting.measure_gpu_grid,
    "wait_four": waiting.measure_four,
    "wait_tune": waiting.measure_tune,
    "wait_explain": waiting.measure_explain,
    "wait_suites": waiting.measure_suites,
    "seeding": waiting.measure_seeding,
    "recipe_search": recipes.measure_search,
    "recipe_trainer": recipes.measure_trainer,
    "tune_fp32": tuning.measure_fp32,
    "tune_int8": tuning.measure_reduced,
    "tune_choice": tuning.measure_choice,
}


def main() -> int:
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"unknown benchmark {min(unknown)}; choose from {', '.join(BENCHMARKS)}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        for name in names:
            print(f"\n{name}", flush=True)
            BENCHMARKS[name](bench)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
