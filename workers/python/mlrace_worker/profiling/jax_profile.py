"""JAX's profiler. Flax gives each module a named scope, which XLA keeps."""

from __future__ import annotations

import contextlib
import tempfile
from pathlib import Path
from typing import Any, Iterator, Sequence

import jax

from ..step import Call
from . import Note, Operator, Pass, Profile, time_call, xla


def record(call: Call, folder: str) -> Profile:
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    options.enable_hlo_proto = False
    with tempfile.TemporaryDirectory(dir=folder) as logs:
        jax.profiler.start_trace(logs, profiler_options=options)
        try:
            wall_ns = time_call(call)
        finally:
            jax.profiler.stop_trace()
        (file,) = Path(logs).rglob("*.xplane.pb")
        planes = jax.profiler.ProfileData.from_file(str(file)).planes
        events = (event for plane in planes for line in plane.lines for event in line.events)
        found = [pair for event in events if (pair := _with_instruction(event, folder))]
    trains = any("jvp(" in scope for _event, one in found for scope in one.scopes)
    return Profile(
        wall_ns,
        [
            Operator(
                " ".join(one.operations),
                one.scopes,
                _pass_of(one.scopes) if trains else Pass.MAIN,
                int(event.start_ns),
                int(event.duration_ns),
            )
            for event, one in found
        ],
    )


def _with_instruction(event: Any, folder: str) -> tuple[Any, xla.Instruction] | None:
    stats = dict(event.stats)
    if "hlo_op" not in stats:
        return None
    known = xla.instructions_of(folder, int(stats["program_id"]))
    instruction = known.get(stats["hlo_op"], xla.Instruction((event.name,), ()))
    return None if instruction.is_container else (event, instruction)


def _pass_of(scopes: Sequence[str]) -> Pass:
    """JAX names a scope after the transformations that made its operator."""
    if scopes and not any("jvp(" in scope for scope in scopes):
        return Pass.OPTIMIZER
    return Pass.BACKWARD if any("transpose(jvp(" in scope for scope in scopes) else Pass.MAIN


@contextlib.contextmanager
def watching_flax(note: Note) -> Iterator[None]:
    import flax.linen

    def intercept(method: Any, arguments: Any, keywords: Any, context: Any) -> Any:
        outputs = method(*arguments, **keywords)
        if context.method_name == "__call__":
            note("/".join(context.module.path), outputs)
        return outputs

    with flax.linen.intercept_methods(intercept):
        yield
