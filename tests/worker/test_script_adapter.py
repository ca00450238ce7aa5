import pytest

from mlrace_worker import tensors
from mlrace_worker.arrays import to_tensor


def returning(expression):
    return f"def prepare(case): return lambda: {expression}"


def step_outputs(worker):
    assert worker.ask("step", calls=1)["ok"]
    return {name: tensor.to_lists() for name, tensor in (worker.outputs() or {}).items()}


def test_the_case_reaches_the_script(worker):
    source = returning("[case.batch, case.seq, case.threads, case.seed, int(case.options['n'])]")
    assert worker.start_case(source, threads=4, seed=5, options={"n": "6"})["shapes"] == {}
    assert step_outputs(worker) == {"output": [2, 3, 4, 5, 6]}


def test_the_script_gets_plain_strings_even_for_the_precision_of_a_graph_file(worker):
    words = {"task": "generate", "api": "high", "precision": "q4_k_m", "device": "cpu"}
    source = "def prepare(case): print([case.task, case.api, case.precision, case.device])"
    worker.start_case(source, **words)
    assert worker.log.read_text() == f"{list(words.values())}\n"


def test_with_a_model_the_output_is_its_hidden_state(worker, tmp_path):
    ids = [[1, 2, 3], [4, 5, 6]]
    path = str(tmp_path / "inputs.safetensors")
    tensors.write(path, {"input_ids": to_tensor(ids)})
    reply = worker.start_case(returning("case.inputs['input_ids']"), inputs=path, model_dir="m")
    assert reply["shapes"] == {"input_ids": [2, 3]}
    assert step_outputs(worker) == {"last_hidden_state": ids}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("None", {}),
        ("case.model_dir", {}),
        ("0", {"output": 0}),
        ("{'a': 1.5, 'b': (1, 2), 'c': None}", {"a": 1.5, "b": [1, 2]}),
    ],
)
def test_outputs(worker, expression, expected):
    worker.start_case(returning(expression), model_dir=None)
    assert step_outputs(worker) == expected
    assert worker.ask("seal")["effective"] == {}


def test_the_script_imports_its_neighbours_and_is_not_main(worker, tmp_path):
    (tmp_path / "neighbour.py").write_text("VALUE = 42")
    worker.start_case("""
        import dataclasses, neighbour
        assert __name__ != "__main__"

        @dataclasses.dataclass
        class Model:
            value: "int"

        def prepare(case):
            return lambda: Model(neighbour.VALUE).value
    """)
    assert step_outputs(worker) == {"output": 42}


@pytest.mark.parametrize(
    ("expression", "kind", "message"),
    [
        ("1 // 0", "error", "ZeroDivisionError: "),
        ("__import__('sys').exit(3)", "error", "SystemExit: 3"),
        ("__import__('absent')", "error", "ModuleNotFoundError: No module named 'absent'"),
        ("bytearray(2**62)", "out_of_memory", "MemoryError"),
    ],
)
def test_an_exception_in_the_step_is_a_reply(worker, expression, kind, message):
    worker.start_case(returning(expression))
    reply = worker.ask("step", calls=1)
    assert reply["kind"] == kind
    assert reply["message"].startswith(message)
    assert "Traceback" in worker.log.read_text()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import absent", "No module named 'absent'"),
        ("def prepare(:", "SyntaxError"),
        ("step = 1", "must define a function prepare(case)"),
        ("raise ValueError('\\udcff')", "ValueError: ?"),
    ],
)
def test_a_file_that_does_not_load(worker, source, message):
    reply = worker.load_script(source)
    assert reply["kind"] == "error"
    assert message in reply["message"]


def test_prepare_must_return_the_step(worker):
    reply = worker.start_case("def prepare(case): pass")
    assert reply["message"] == "prepare(case) must return a function, not NoneType"
