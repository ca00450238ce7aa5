"""The two installed headers, and the libraries behind them."""

import re
import subprocess

import pytest

from harness import ROOT


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", prefix], check=True)
    return prefix


def assert_compiles(source, *flags):
    command = ["g++", "-std=c++20", "-fsyntax-only", *flags, "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_public_headers_need_no_other_file(installation, tmp_path):
    names = sorted(path.name for path in installation.glob("include/mlrace/*"))
    assert names == ["bundle.hpp", "worker.hpp"]
    for name in names:
        (tmp_path / name).write_bytes((installation / "include/mlrace" / name).read_bytes())
    source = '#include "worker.hpp"\n#include "bundle.hpp"\nint rows = mlrace::Case().batch;'
    assert_compiles(source, f"-I{tmp_path}")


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
