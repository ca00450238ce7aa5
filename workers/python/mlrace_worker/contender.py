"""The requests that load one contender and time its step."""

from __future__ import annotations

import gc
import time
from dataclasses import fields, replace
from typing import Any, Callable

from . import adapters, cuda, errors, precision, tensors
from .adapters import Adapter, Case, Settings, Step
from .memory import return_free_memory
from .team import Team


class Contender:
    def __init__(self) -> None:
        self._kind_of = errors.classify
        self._adapter: Adapter | None = None
        self._step: Step | None = None
        self._latest: Any = None
        self._team: Team | None = None

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        op, replicas = request["op"], request.get("replicas", 1)
        leads = op == "load" and replicas > 1 and "replica" not in request
        if leads and adapters.find(request["adapter"]).needs_a_process_a_replica:
            self._team = Team(replicas, request["threads"])
        own_answer: Callable[[dict[str, Any]], dict[str, Any]] = getattr(self, op)
        if self._team is None or op == "outputs":
            return own_answer(request)
        return self._team.answer(request, own_answer)

    def classify(self, error: BaseException) -> str:
        return self._kind_of(error)

    def load(self, request: dict[str, Any]) -> dict[str, Any]:
        adapter_class = adapters.find(request["adapter"])
        self._kind_of = adapter_class.classify
        given = [field.name for field in fields(Settings) if request.get(field.name) is not None]
        self._adapter = adapter_class(Settings(**{name: request[name] for name in given}))
        return_free_memory()
        return {"versions": self._adapter.versions()}

    def prepare(self, request: dict[str, Any]) -> dict[str, Any]:
        inputs = tensors.read(request["inputs"]) if request.get("inputs") else {}
        case = Case(request["batch"], request["seq"], inputs, request.get("new_tokens"))
        self._step = step = self._loaded().prepare(case)
        if self._loaded().settings.on_gpu:
            cuda.synchronize()
            first_token = cuda.synchronized(step.first_token) if step.first_token else None
            self._step = replace(step, call=cuda.synchronized(step.call), first_token=first_token)
        return {"shapes": self._step.shapes}

    def step(self, request: dict[str, Any]) -> dict[str, Any]:
        call, first_token = self._prepared().call, self._prepared().first_token
        wall_clock, cpu_clock = time.perf_counter_ns, time.process_time_ns
        wall_ns, cpu_ns, first_token_ns = [], [], []
        for _ in range(request["calls"]):
            self._latest = None  # Frees the previous outputs before the clock starts.
            cpu_start = cpu_clock()
            start = wall_clock()
            self._latest = call()
            end = wall_clock()
            cpu_ns.append(cpu_clock() - cpu_start)
            wall_ns.append(end - start)
            if first_token:
                start = wall_clock()
                first_token()
                first_token_ns.append(wall_clock() - start)
        reply = {"wall_ns": wall_ns, "cpu_ns": cpu_ns}
        return {**reply, "first_token_ns": first_token_ns} if first_token else reply

    def outputs(self, request: dict[str, Any]) -> dict[str, Any]:
        named = self._loaded().name_outputs(self._prepared().evidence(self._latest))
        if named:
            tensors.write(request["path"], named)
        return {"written": bool(named)}

    def seal(self, _request: dict[str, Any]) -> dict[str, Any]:
        effective = precision.with_tf32(self._loaded().seal(self._latest))
        # A full collection walks a framework's million objects; it must not land in a sample.
        gc.freeze()
        return {"effective": effective}

    def release(self, _request: dict[str, Any]) -> dict[str, Any]:
        self._step = self._latest = None
        gc.unfreeze()
        self._loaded().release()
        return_free_memory()
        return {}

    def _loaded(self) -> Adapter:
        if self._adapter is None:
            raise errors.WorkerError("no contender is loaded; send `load` first")
        return self._adapter

    def _prepared(self) -> Step:
        if self._step is None:
            raise errors.WorkerError("no case is prepared; send `prepare` first")
        return self._step
