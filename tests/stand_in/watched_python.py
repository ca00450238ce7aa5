"""A Python that notes each import of a framework, and runs PyTorch on the stand-in driver."""

import importlib.abc
import importlib.machinery
import os
import shlex
import sys
from pathlib import Path


def wrap(python, folder):
    """Writes a program that stands for `python`. It notes its imports in `folder`/imports."""
    site = folder / "site"
    site.mkdir()
    (site / "sitecustomize.py").symlink_to(__file__)
    words = ["env", f"PYTHONPATH={site}", f"IMPORTS={folder / 'imports'}", str(python)]
    program = folder / "python"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    program.chmod(0o755)
    return program


def note(module):
    with open(os.environ["IMPORTS"], "a") as imports:
        print(module.__name__, file=imports)


def accept_the_cpu(torch_runtime):
    read_back = torch_runtime.read_back
    torch_runtime.require_gpu = lambda *_: None
    torch_runtime.read_back = lambda device: {**read_back(device), "device": "cuda"}


def hold():
    Path(os.environ["STAND_IN_GPU"], "held", str(os.getpid())).write_text("100")


def hold_the_card_at_9c8f949(weights):
    """The benchmark wait_gpu_grid runs that commit too."""
    if copy := getattr(weights, "copy_to_device", None):
        weights.copy_to_device = lambda model, _: (hold(), copy(model, weights.Device.CPU))


def hold_the_card(weights):
    place_weights = weights.place_weights

    def place(model, _device, *arguments, **named):
        hold()
        place_weights(model, "cpu", *arguments, **named)

    weights.place_weights = place


class AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, actions):
        self.actions = actions

    def find_spec(self, name, path, target=None):
        spec = name in self.actions and importlib.machinery.PathFinder.find_spec(name, path)
        if not spec:
            return None
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), self.actions[name](module))
        return spec


if __name__ == "sitecustomize":
    actions = dict.fromkeys(["torch", "jax", "tensorflow"], note)
    if "STAND_IN_GPU" in os.environ:
        actions["mlrace_worker.frameworks.torch_runtime"] = accept_the_cpu
        actions["mlrace_worker.techniques.torch_weights"] = hold_the_card
        actions["mlrace_worker.adapters.torch.weights"] = hold_the_card_at_9c8f949
    sys.meta_path.insert(0, AfterImport(actions))
