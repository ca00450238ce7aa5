import os
import subprocess
import sys

SPIN = "import os, sys\nos.sched_setaffinity(0, [int(sys.argv[1])])\nwhile True: pass"


def test_ceiling_of_a_busy_machine_is_not_kept(mlrace):
    for cpu in os.sched_getaffinity(0):
        mlrace.started.append(subprocess.Popen([sys.executable, "-c", SPIN, str(cpu)]))
    assert "The CPU was busy, so its figures are not kept." in mlrace("doctor").stdout
    assert (mlrace.home / "ceilings.json").read_text() == "[]"
