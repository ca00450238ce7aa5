"""What `mlrace explain` turns down, before it installs anything."""

import pytest

from results import case, result, write_run


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["last"], "there are no runs yet"),
        (["20260101-120000"], "there is no run '20260101-120000'"),
        (["last", "--stack=torch"], "explained as it was raced; drop --stack"),
        (["tiny-bert", "--task=serve"], "cannot look into a server"),
        (["tiny-bert", "--batch=max"], "needs a batch size"),
        (["tiny-bert", "--task=train", "--replicas=2", "--batch=2"], "profiles one replica"),
        (["tiny-bert", "--trace=absent/trace.json"], "absent"),
    ],
)
def test_refusal_names_its_cause(mlrace, arguments, cause):
    assert cause in mlrace.refusal("explain", *arguments)


def test_imported_run_starts_nothing(mlrace):
    mlrace("import", write_run(mlrace, "theirs", case(result("torch"))))
    assert "was imported, so it cannot be explained" in mlrace.refusal("explain", "last")
