import sys
from pathlib import Path

import pytest

from harness import Mlrace


@pytest.fixture
def mlrace(tmp_path):
    program = Mlrace(tmp_path)
    # The tools' own Python comes first, as it has no frameworks and no shim to slow its start.
    program.env["PATH"] = f"{Path(sys.executable).parent}:{program.env['PATH']}"
    yield program
    program.close()
