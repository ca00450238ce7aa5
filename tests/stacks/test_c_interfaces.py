"""Checks our declarations of the C interfaces that mlrace loads at run time."""

import os
import platform
import re
import subprocess
from pathlib import Path

import pytest

from checks import BRIEFLY
from harness import ROOT

HERE = Path(__file__).with_name("c_interfaces")
NATIVE = ROOT / "workers/native"
INCLUDES = (HERE, NATIVE, ROOT / "library", ROOT / "src")
COMPILER = ["g++", "-std=c++20", *(f"-I{folder}" for folder in INCLUDES)]


@pytest.fixture
def environment_of(mlrace, config):
    """The folder of a stack's environment, which a race installs if need be."""

    def find(name, stack):
        def installed():
            entries = mlrace.json("cache", "list", "environments")
            return [Path(entry["path"]) for entry in entries if entry["label"] == name]

        if not installed():
            mlrace("run", config("bert"), "--stack", stack, *BRIEFLY)
        return installed()[0]

    return find


def file_in(environment, pattern):
    return next(environment.glob(f"lib/python*/site-packages/{pattern}"))


def assert_compiles(header, lines, *folders):
    """Compiles a header of c_interfaces and the lines after it. All their checks are static."""
    source = "\n".join([f'#include "{header}"', *lines])
    includes = [f"-isystem{folder}" for folder in folders]
    command = [*COMPILER, *includes, "-fsyntax-only", "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def function_checks(header, namespace):
    """A line of same_abi.hpp for each CFunction that the header declares."""
    text = header.read_text()
    functions = re.findall(r'\b(k\w+)\{\s*"(\w+)"\};', text)
    assert len(functions) == text.count("constexpr CFunction<") > 0
    return [f"SAME_FUNCTION(mlrace::{namespace}::{ours}, {theirs});" for ours, theirs in functions]


def onnxruntime_slots():
    slots = re.findall(r"\bk(\w+)\{\d+\};", (NATIVE / "onnxruntime/api.hpp").read_text())
    assert slots
    return slots


def test_openvino_declarations_are_those_of_its_header(environment_of):
    headers = file_in(environment_of("openvino", "openvino"), "openvino/include")
    assert_compiles(
        "openvino.hpp", function_checks(NATIVE / "openvino/api.hpp", "openvino"), headers
    )


def test_tensorflow_declarations_are_those_of_its_header(environment_of):
    headers = file_in(environment_of("tensorflow", "tf"), "tensorflow/include")
    lines = function_checks(NATIVE / "tensorflow/api.hpp", "tensorflow")
    assert_compiles("tensorflow.hpp", lines, headers)


def test_each_onnxruntime_slot_does_what_its_name_says(environment_of, tmp_path):
    source = HERE / "onnxruntime_slots.cpp"
    used = re.findall(r"\bk(\w+)", source.read_text())
    assert set(onnxruntime_slots()) <= set(used)

    environment = environment_of("onnxruntime", "onnxruntime")
    subprocess.run(
        [environment / "bin/python", HERE / "make_probe_graphs.py", tmp_path], check=True
    )
    program = tmp_path / "probe"
    sources = [
        source,
        *(NATIVE / f"onnxruntime/{name}.cpp" for name in ("api", "providers")),
        ROOT / "build/src/libmlrace_support.a",
    ]
    libraries = ["-ldl", "-lfmt", "-lutf8proc", "-lxxhash"]
    subprocess.run([*COMPILER, *sources, "-o", program, "-rdynamic", *libraries], check=True)
    library = file_in(environment, "onnxruntime/capi/libonnxruntime.so*")
    subprocess.run([program, library, tmp_path], check=True)


def test_onnxruntime_slots_are_those_of_its_header():
    """The wheel has none. It comes with conda-forge's onnxruntime-cpp, for one."""
    prefixes = [Path(os.environ.get("CONDA_PREFIX", "/usr/local")), Path("/usr")]
    pattern = "include/onnxruntime/**/onnxruntime_c_api.h"
    headers = [header for prefix in prefixes for header in prefix.glob(pattern)]
    if not headers:
        pytest.skip("onnxruntime_c_api.h is not installed")
    lines = [f"SAME_SLOT({slot});" for slot in onnxruntime_slots()]
    assert_compiles("onnxruntime.hpp", lines, headers[0].parent)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only that wheel is built for CUDA")
def test_nvidia_declarations_are_those_of_its_headers(environment_of):
    """TensorFlow's wheel carries copies of them."""
    environment = environment_of("tensorflow", "tf")
    toolkit = file_in(environment, "tensorflow/include/third_party/gpus/cuda")
    lines = function_checks(ROOT / "src/machine/nvml_api.hpp", "nvml")
    lines += function_checks(ROOT / "src/machine/cuda_api.hpp", "cuda")
    assert_compiles("nvidia.hpp", lines, toolkit / "include", toolkit / "nvml/include")
