"""Reads the programs that XLA has compiled, since its profile names only their instructions."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path
from typing import NamedTuple

_INSTRUCTION = re.compile(r"\s*(?:ROOT )?%?([\w.-]+) = .*? ([a-z][\w-]*)\(")
_COMPUTATION = re.compile(r"(?:ENTRY )?%?([\w.-]+) .*\{$")
# Their time is that of the instructions within, which are in the profile too.
_CONTAINERS = ("while", "call", "conditional")


class Instruction(NamedTuple):
    """A fusion has the operations and scopes of all that it is made of."""

    operations: tuple[str, ...]
    scopes: tuple[str, ...]

    @property
    def is_container(self) -> bool:
        return self.operations[0] in _CONTAINERS


def dump_programs(folder: str) -> None:
    """Call before the framework computes anything."""
    flags = f"--xla_dump_to='{folder}' --xla_dump_hlo_as_text"
    os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {flags}"


@functools.lru_cache(None)
def instructions_of(folder: str, number: int) -> dict[str, Instruction]:
    """Those of the program with this number, by name."""
    instructions: dict[str, Instruction] = {}
    computations: dict[str, list[Instruction]] = {}
    current: list[Instruction] = []
    for file in Path(folder).glob(f"module_{number:04}.*after_optimizations.txt"):
        for line in file.read_text().splitlines():
            if match := _INSTRUCTION.match(line):
                operations = [match[2], *re.findall(r'custom_call_target="([^"]+)"', line)]
                scopes = re.findall(r'op_name="([^"]+)"', line)
                for called in re.findall(r"calls=%?([\w.-]+)", line):
                    for inner in computations.get(called, ()):
                        operations += inner.operations
                        scopes += inner.scopes
                if match[2] in ("parameter", "constant", "broadcast"):
                    scopes = []  # One may serve many modules.
                made = Instruction(tuple(dict.fromkeys(operations)), tuple(dict.fromkeys(scopes)))
                instructions[match[1]] = made
                current.append(made)
            elif match := _COMPUTATION.match(line):
                current = computations[match[1]] = []
    return instructions
