import json
import signal
import time

from harness import by_name, finish, statuses, wait_until

ON_SLURM = ("--on=slurm", "--rounds=3")
# Notes each launch. That of batch 2 stays until the test lets it go.
LINGERS = """
with open("launches", "a") as launches:
    launches.write(f"{case.batch} ")
Path(f"job{case.batch}").write_text("{SLURM_ARRAY_JOB_ID}_{SLURM_ARRAY_TASK_ID}".format(**os.environ))
while case.batch == 2 and not Path("go").exists():
    time.sleep(0.02)
"""


def launches(mlrace):
    return (mlrace.folder / "launches").read_text().split()


def test_jobs_race_whole_cases_and_their_results_are_merged(mlrace, slurm):
    mlrace.home = mlrace.folder / "a home's 100%j"
    mlrace.env["MLRACE_HOME"] = str(mlrace.home)
    tell = (
        "Path('job').write_text(subprocess.getoutput('scontrol show job ${SLURM_ARRAY_JOB_ID}_0'))"
    )
    stacks = (mlrace.sleeper("a", 1, tell), mlrace.sleeper("b", 2), mlrace.stack("c", "1 / 0"))
    options = ("--jobs=2", "--partition=other", "--time=90m", "--sbatch=--comment=$(a b)")
    done = mlrace("run", *stacks, "--batch=1,2,3", *ON_SLURM, *options, "--format=json", status=1)
    assert "Submitted 2 jobs" in done.stderr
    assert "[3/3] batch 3 x seq 128 on node7" in done.stderr
    job = (mlrace.folder / "job").read_text()
    for setting in ("Partition=other", "TimeLimit=01:30:00", "Comment=$(a b)", "OverSubscribe=NO"):
        assert setting in job

    run = json.loads(done.stdout)
    assert run == mlrace.json("show", "last")
    assert (run["complete"], [case["batch"] for case in run["cases"]]) == (True, [1, 2, 3])
    for case in run["cases"]:
        assert statuses(by_name(case)) == {"a": "ok", "b": "ok", "c": "crashed"}
        assert {result["node"] for result in case["results"]} == {"node7"}
        assert case["threads"] >= 1
    timed = sum(result["steps"] for case in run["cases"] for result in case["results"])
    assert mlrace.query("SELECT count(*) FROM samples WHERE phase = 'timed'") == [(timed,)]
    assert run["machine"]["cpu"]
    assert list((mlrace.home / "jobs").iterdir()) == []
    assert "node7" not in mlrace("share", "last").stdout


def test_job_that_is_cancelled_halfway_is_the_only_one_to_run_again(mlrace, slurm):
    stack = mlrace.sleeper("a", 1, LINGERS)
    process = mlrace.start("run", stack, "--batch=1,2,3,4", "--jobs=2", *ON_SLURM)
    slurm("scancel", mlrace.wait_for("job2"))
    assert "1 job ended early" in finish(process, status=1).stderr
    assert [case["batch"] for case in mlrace.json("show", "last")["cases"]] == [1, 3, 4]

    (mlrace.folder / "go").touch()
    run = mlrace.json("resume", "last")
    assert [statuses(by_name(case)) for case in run["cases"]] == [{"a": "ok"}] * 4
    assert launches(mlrace) == ["1", "2", "3", "4", "2"]


def test_detached_run_is_collected_by_resume_which_leaves_live_jobs_alone(mlrace, slurm):
    mlrace("run", mlrace.sleeper("a", 1, LINGERS), "--batch=1,2", *ON_SLURM, "--detach")
    mlrace.wait_for("job2")
    assert [case["batch"] for case in mlrace.json("resume", "last", "--detach")["cases"]] == [1]
    assert slurm.queue() == ["1"]
    (mlrace.folder / "go").touch()
    assert mlrace.json("resume", "last")["complete"]
    assert launches(mlrace) == ["1", "2"]


def test_ctrl_c_cancels_the_jobs_and_keeps_what_they_finished(mlrace, slurm):
    mlrace.env.update(SCANCEL_ACCOUNT="other", SCANCEL_QOS="other", SCANCEL_WCKEY="other")
    process = mlrace.start("run", mlrace.sleeper("a", 1, LINGERS), "--batch=1,2,3", *ON_SLURM)
    mlrace.wait_for("job2")
    process.send_signal(signal.SIGINT)
    assert "batch 1 x seq 128, " in finish(process, status=130).stdout
    wait_until(lambda: not slurm.queue())
    assert launches(mlrace) == ["1", "2"]


def test_job_that_cannot_start_says_why(mlrace, slurm):
    done = mlrace("run", mlrace.sleeper("a", 1), "--threads=4000", *ON_SLURM, status=1)
    assert "a case needs 4000 CPUs, and this node has" in done.stderr


def test_what_slurm_would_refuse_is_refused_before_any_work(mlrace, slurm):
    run = ("run", mlrace.sleeper("a", 1))
    assert "nvalid partition" in mlrace.refusal(*run, *ON_SLURM, "--partition=none")
    assert "gres" in mlrace.refusal(*run, *ON_SLURM, "--device=cuda")
    assert "mlrace's to decide" in mlrace.refusal(*run, *ON_SLURM, "--sbatch=--array=1-9")
    assert "--detach needs --on slurm" in mlrace.refusal(*run, "--detach")
    mlrace.env["PATH"] = str(mlrace.folder)
    assert "no sbatch on PATH" in mlrace.refusal(*run, *ON_SLURM)
    assert mlrace.json("list") == []


def test_job_asks_for_all_memory_unless_the_user_asks_for_some(mlrace, slurm):
    tell = "Path('memory').write_text(subprocess.getoutput('squeue -h -o %m -j $SLURM_JOB_ID'))"
    stack = mlrace.sleeper("a", 1, tell)
    mlrace("run", stack, *ON_SLURM)
    assert (mlrace.folder / "memory").read_text() in ("0", "1000M")
    mlrace("run", stack, *ON_SLURM, "--sbatch=--mem-per-cpu=7M")
    assert (mlrace.folder / "memory").read_text() == "7M"


def test_array_that_is_too_large_is_refused_before_any_work(mlrace, slurm):
    batches = "--batch=" + ",".join(map(str, range(1, 10)))
    assert "array" in mlrace.refusal("run", mlrace.sleeper("a", 1), batches, *ON_SLURM)
    assert mlrace.json("list") == []


def test_result_that_shows_late_is_waited_for(mlrace, slurm):
    process = mlrace.start("run", mlrace.sleeper("a", 1, LINGERS), "--batch=2", *ON_SLURM)
    mlrace.wait_for("job2")
    process.send_signal(signal.SIGSTOP)
    (mlrace.folder / "go").touch()
    wait_until(lambda: not slurm.queue())
    (result,) = mlrace.home.glob("jobs/*/case-0.json")
    hidden = result.rename(mlrace.folder / "hidden")
    process.send_signal(signal.SIGCONT)
    time.sleep(4)
    assert process.poll() is None
    hidden.rename(result)
    finish(process)
    assert mlrace.json("show", "last")["complete"]
