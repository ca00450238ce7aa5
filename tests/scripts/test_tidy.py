"""A batch of files must hide no fault that clang-tidy finds in one of them alone."""

import json
import shutil
import subprocess
import sys

import pytest

from harness import ROOT

SOUND = """#include <cstddef>

namespace shared {{
using std::byte;
byte {name}() {{ return {{}}; }}
}}  // namespace shared
"""


def tidy(folder, middle, *options):
    """Checks three files, of which only the second may be at fault."""
    shutil.copy(ROOT / ".clang-tidy", folder)
    texts = {"a.cpp": SOUND.format(name="a"), "b.cpp": middle, "c.cpp": SOUND.format(name="c")}
    entries = []
    for name, text in texts.items():
        (folder / name).write_text(text)
        command = f"g++ -std=c++20 -Wall -o {name}.o -c {name}"
        entries.append({"directory": str(folder), "file": str(folder / name), "command": command})
    (folder / "compile_commands.json").write_text(json.dumps(entries))
    script = [sys.executable, ROOT / "scripts/run_clang_tidy.py", "--program=clang-tidy-22"]
    command = [*script, "--build=.", *options, *texts]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(("name", "alone"), [("b", 0), ("a", 3)])
def test_sound_files_pass_even_if_their_names_clash(tmp_path, name, alone):
    done = tidy(tmp_path, SOUND.format(name=name))
    assert done.returncode == 0
    assert done.stdout.endswith(f"no fault in 3 files, {alone} of them checked alone\n")


@pytest.mark.parametrize(
    ("text", "check"),
    [
        ("\nint Capital() { return 1; }\n", "readability-identifier-naming"),
        ("#include <cstddef>\nusing std::byte;\n", "misc-unused-using-decls"),
        ("#include <cstddef>\nnamespace unused = std;\n", "misc-unused-alias-decls"),
        ("#include <cstddef>\n#include <cstddef>\n", "readability-duplicate-include"),
        ("namespace {\nconstexpr int kUnused = 1;\n}\n", "unused-const-variable"),
    ],
)
def test_fault_is_told_at_its_own_file_and_line(tmp_path, text, check):
    done = tidy(tmp_path, text)
    assert (done.returncode, done.stderr) == (1, "clang-tidy found faults in b.cpp\n")
    assert any("b.cpp:2:" in line and check in line for line in done.stdout.splitlines())


def test_each_finds_an_include_that_only_another_file_has(tmp_path):
    done = tidy(tmp_path, "std::size_t b() { return 1; }\n", "--each")
    assert (done.returncode, done.stderr) == (1, "clang-tidy found faults in b.cpp\n")
