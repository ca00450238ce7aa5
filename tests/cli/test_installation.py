"""What an installation carries; scripts/check-install runs whole ones."""

import subprocess

from harness import ROOT


def test_no_part_of_glibc_is_carried(tmp_path):
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", tmp_path], check=True)
    libraries = list(tmp_path.glob("lib/*.so*"))
    assert any(one.name.startswith("libcurl") for one in libraries)
    assert [one.name for one in libraries if b"GLIBC_PRIVATE" in one.read_bytes()] == []
