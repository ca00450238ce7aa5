"""The requests that load one contender and time its step."""

from __future__ import annotations

import functools
import gc
import json
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import adapters, arrays, cuda, errors, precision, tensors
from .adapters.base import Adapter
from .imports import set_variables
from .memory import return_free_memory
from .messages import Message, parse
from .replicas import ReplicaGroup
from .settings import Settings
from .step import Call, Case, Step


@dataclass(frozen=True)
class StepRequest:
    """How many times to call the step."""

    calls: int


@dataclass(frozen=True)
class OutputsRequest:
    """Where to write the latest call's outputs."""

    path: str


@dataclass(frozen=True)
class InferRequest:
    """The file of a batch, and where to write the model's output for it."""

    inputs: str
    path: str


@dataclass(frozen=True)
class ScoreRequest(InferRequest):
    """The file holds one row of tokens, of which the last `kept` get logits."""

    kept: int


@dataclass(frozen=True)
class OutlineRequest:
    """Which call is meant: the whole step, or in generation the call for one token."""

    first_token: bool = False


@dataclass(frozen=True)
class ProfileRequest(OutlineRequest):
    """Where to write the call's operators."""

    path: str = ""


# Each op is the method of Contender of its name, which takes this request, if any.
OPS: dict[str, type[Any] | None] = {
    "load": Settings,
    "prepare": Case,
    "step": StepRequest,
    "outputs": OutputsRequest,
    "infer": InferRequest,
    "score": ScoreRequest,
    "outline": OutlineRequest,
    "profile": ProfileRequest,
    "watch": OutputsRequest,
    "seal": None,
    "release": None,
}


class Contender:
    """The state between requests: the loaded adapter, the prepared step and its latest outputs."""

    def __init__(self) -> None:
        self.classify_error = errors.classify  # The adapter's own, once that is known.
        self._adapter: Adapter | None = None
        self._case: Case | None = None
        self._step: Step | None = None
        self._latest: Any = None
        self._replicas: ReplicaGroup | None = None

    def answer(self, op: str, message: Message) -> Message:
        """Carries out one of OPS, together with the other replicas if this process leads some."""
        handler, request_class = getattr(self, op), OPS[op]
        if request_class is not None:
            request = parse(request_class, message)
            if isinstance(request, Settings):
                request = self._start_replicas(request)
            handler = functools.partial(handler, request)
        # All replicas have the same outputs, so only this one writes them.
        if self._replicas is None or op == "outputs":
            reply: Message = handler()
            return reply
        return self._replicas.answer(message, handler)

    def load(self, settings: Settings) -> Message:
        adapter_class = adapters.find(settings.adapter)
        self.classify_error = adapter_class.classify_error
        set_variables(adapter_class.imports(settings))
        self._adapter = adapter_class(settings)
        return_free_memory()
        return {"versions": self._adapter.versions()}

    def prepare(self, case: Case) -> Message:
        self._case = case
        self._step = step = self._loaded().prepare(case)
        if self._loaded().settings.on_gpu:
            cuda.synchronize()
            first_token = cuda.synchronized(step.first_token) if step.first_token else None
            self._step = replace(step, call=cuda.synchronized(step.call), first_token=first_token)
        return {"shapes": self._step.shapes}

    def step(self, request: StepRequest) -> Message:
        # Local names, so that no look-up is timed.
        call, first_token = self._prepared().call, self._prepared().first_token
        wall_clock, cpu_clock = time.perf_counter_ns, time.process_time_ns
        wall_ns, cpu_ns, first_token_ns = [], [], []
        for _ in range(request.calls):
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
        reply: Message = {"wall_ns": wall_ns, "cpu_ns": cpu_ns}
        if (repeats := self._prepared().repeats) > 1:
            reply = {key: [ns // repeats for ns in times] for key, times in reply.items()}
            reply["repeats"] = repeats
        return {**reply, "first_token_ns": first_token_ns} if first_token else reply

    def outputs(self, request: OutputsRequest) -> Message:
        named = self._loaded().name_outputs(self._prepared().to_compare(self._latest))
        if named:
            tensors.write(request.path, named)
        return {"written": bool(named)}

    def infer(self, request: InferRequest) -> Message:
        answer = self._prepared().answer
        if answer is None:
            raise errors.UnsupportedError("this step takes no other inputs than its case's")
        output = answer(tensors.read(request.inputs))
        tensors.write(request.path, self._loaded().name_outputs(output))
        return {}

    def score(self, request: ScoreRequest) -> Message:
        score = self._prepared().score
        if score is None:
            raise errors.UnsupportedError("this step cannot score a text")
        logits = score(tensors.read(request.inputs)["input_ids"].to_numpy(), request.kept)
        tensors.write(request.path, {"logits": tensors.as_float32(arrays.to_tensor(logits))})
        return {}

    def outline(self, request: OutlineRequest) -> Message:
        return {"modules": self._loaded().outline(self._call_for(request))}

    def profile(self, request: ProfileRequest) -> Message:
        wall_ns, operators = self._loaded().profile(self._call_for(request))
        Path(request.path).write_text(json.dumps([one._asdict() for one in operators]))
        return {"wall_ns": wall_ns}

    def watch(self, request: OutputsRequest) -> Message:
        if self._case is None:
            raise errors.WorkerError("no case is prepared; send `prepare` first")
        outputs = self._loaded().watch(self._case)
        tensors.write(request.path, {path: arrays.to_tensor(one) for path, one in outputs.items()})
        return {}

    def seal(self) -> Message:
        effective = precision.apply_tf32_probe(self._loaded().seal(self._latest))
        # A full collection walks a framework's million objects; it must not land in a sample.
        gc.freeze()
        return {"effective": effective}

    def release(self) -> Message:
        self._case = self._step = self._latest = None
        gc.unfreeze()
        self._loaded().release()
        return_free_memory()
        return {}

    def _start_replicas(self, settings: Settings) -> Settings:
        """Starts the other replicas' processes, if any are needed. Returns this one's settings."""
        is_leader = settings.replicas > 1 and settings.replica_index == 0
        if not is_leader or not adapters.find(settings.adapter).has_process_per_replica:
            return settings
        group = self._replicas = ReplicaGroup(settings.replicas, settings.threads)
        return replace(settings, threads=group.threads_each, rendezvous_file=group.rendezvous_file)

    def _call_for(self, request: OutlineRequest) -> Call:
        step = self._prepared()
        return step.first_token if request.first_token and step.first_token else step.call

    def _loaded(self) -> Adapter:
        if self._adapter is None:
            raise errors.WorkerError("no contender is loaded; send `load` first")
        return self._adapter

    def _prepared(self) -> Step:
        if self._step is None:
            raise errors.WorkerError("no case is prepared; send `prepare` first")
        return self._step
