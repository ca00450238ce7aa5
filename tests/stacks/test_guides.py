"""Each guide's commands, as they stand there, in one shell."""

import os
import re
import subprocess

import pytest

from harness import PROGRAM, ROOT

SHOWN = {
    "choosing": ["Take ", "of the gap between"],
    "shipping": ["passed its check", '"label":"POSITIVE"', "Its server holds", '"embedding":['],
    "training": ["In a new process the recipe agreed", "def training_arguments"],
    "quantization": ["perplexity", "passed its check"],
    "regressions": ["No lasting change is shown"],
}


def test_every_guide_is_run():
    assert {page.stem for page in (ROOT / "docs/guides").iterdir()} == set(SHOWN)


@pytest.mark.full
@pytest.mark.parametrize("guide", SHOWN)
def test_guide_works_from_start_to_finish(mlrace, guide):
    text = (ROOT / f"docs/guides/{guide}.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S))
    (mlrace.folder / "examples").symlink_to(ROOT / "examples")
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    shell = subprocess.Popen(
        ["bash", "-euo", "pipefail", "-c", "trap 'jobs -p | xargs -r kill' ERR\n" + script],
        cwd=mlrace.folder,
        env={**mlrace.env, "PATH": path, "no_proxy": "127.0.0.1"},
        stdout=subprocess.PIPE,
        text=True,
    )
    mlrace.started.append(shell)
    printed = " ".join(shell.communicate(timeout=1800)[0].split())
    assert shell.returncode == 0
    for words in SHOWN[guide]:
        assert words in printed
