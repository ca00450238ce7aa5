"""Programs written against the headers of release 0.2.0; see compat/README.md."""

import re
import subprocess

import pytest

from harness import ROOT, statuses


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", prefix], check=True)
    return prefix


def test_old_programs_compile_link_and_race(mlrace, installation):
    built = mlrace.folder / "built"
    prefix = f"-DCMAKE_PREFIX_PATH={installation}"
    subprocess.run(
        ["cmake", "-S", ROOT / "tests/compat", "-B", built, "-GNinja", prefix], check=True
    )
    subprocess.run(["cmake", "--build", built], check=True)

    args = (f"--stack=names={built}/every_name", f"--set=names:folder={mlrace.folder}/files")
    result = mlrace.case(*args, "--batch=3", "--budget=0.1s")["results"]["names"]
    assert (result["status"], result["effective"]["batch"]) == ("ok", 3)

    stacks = f"--stack=cpp={built}/examples/my_worker,python={ROOT}/examples/my_worker.py"
    case = mlrace.case(stacks, "--batch=4", "--seq=100", "--budget=0.1s")
    assert statuses(case) == {"cpp": "ok", "python": "ok"}
    assert case["results"]["python"]["agreement"]["state"] == "match"

    # This bundle's runtime is a stub, so all goes well until that is loaded.
    command = [built / "examples/run_bundle", ROOT / "tests/data/bundles/v1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("libonnxruntime.so.1.32.0: file too short\n")


def assert_compiles(source, *flags):
    command = ["g++", "-std=c++20", "-fsyntax-only", *flags, "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)


# These three include mlrace/worker.hpp, which includes them in turn.
@pytest.mark.parametrize(
    ("header", "name"),
    [("core/plan", "Plan"), ("core/result", "Result"), ("protocol/tensor_file", "TensorFile")],
)
def test_old_header_can_be_the_first_to_be_included(header, name):
    source = f'#include "{header}.hpp"\nusing mlrace::{name};'
    assert_compiles(source, f"-isystem{ROOT}/build/include/mlrace")


def test_public_headers_need_no_other_file(installation, tmp_path):
    for name in ("bundle.hpp", "worker.hpp"):
        (tmp_path / name).write_bytes((installation / "include/mlrace" / name).read_bytes())
    assert_compiles('#include "worker.hpp"\n#include "bundle.hpp"', f"-I{tmp_path}")


def test_libraries_export_only_what_the_installed_headers_declare(installation):
    headers = "".join(path.read_text() for path in installation.glob("include/**/*.hpp"))
    declared = set(re.findall(r"(\w+)\(", headers))
    for library in ("libmlrace_bundle.so", "libmlrace_worker.so"):
        command = ["nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols"]
        symbols = subprocess.check_output([*command, installation / "lib" / library], text=True)
        assert symbols
        for symbol in symbols.splitlines():
            name = re.match(r"mlrace::(?:\w+::)*~?(\w+)", symbol)
            assert name, symbol
            assert name[1] in {*declared, "operator"}, symbol
