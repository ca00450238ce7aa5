"""The execution modes of TensorFlow, which change how a step is compiled."""

from __future__ import annotations

import functools
from enum import Enum
from typing import Any, Callable

from ...step import Call


class Mode(Enum):
    """The catalogue's `mode`. All but EAGER run the step as a tf.function."""

    EAGER = "eager"
    FUNCTION = "function"
    XLA = "xla"
    AUTOCLUSTER = "autocluster"  # XLA compiles the parts of the graph that it picks.


class Compiler:
    """Makes a case's tf.functions, and reads back what became of the latest."""

    def __init__(self, mode: Mode) -> None:
        self.mode = mode
        self._latest: Any = None

    def build_call(self, function: Callable[..., Any], *arguments: Any) -> Call:
        """The call returns once its outputs are ready on the CPU, or queued on a GPU."""
        import tensorflow as tf

        # A fixed signature makes another trace impossible.
        signature = tf.nest.map_structure(tf.TensorSpec.from_tensor, arguments)
        compiled = self.compile(
            function, input_signature=signature, jit_compile=self.mode is Mode.XLA
        )
        return functools.partial(compiled, *arguments)

    def compile(self, function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
        """A tf.function with these options, unless the mode is eager."""
        import tensorflow as tf

        if self.mode is Mode.EAGER:
            return function
        self._latest = compiled = tf.function(function, **options)
        return compiled  # type: ignore[no-any-return]

    def begin_case(self) -> None:
        """Call before the first step, which alone hands over the graph with its clusters."""
        if self.mode is Mode.AUTOCLUSTER:
            from tensorflow.python.eager import context

            context.enable_graph_collection()

    def read_back(self) -> dict[str, Any]:
        """The keys of `effective`, once the step has been called."""
        if self.mode is Mode.AUTOCLUSTER:
            clusters = _count_clusters()
            return {"compiled_graphs": clusters, "xla": clusters > 0}
        if self._latest is None:
            return {}
        attributes = self._latest._list_all_concrete_functions()[-1].function_def.attr
        return {
            "compiled_graphs": self._latest.experimental_get_tracing_count(),
            "xla": "_XlaMustCompile" in attributes and attributes["_XlaMustCompile"].b,
        }

    def release(self) -> None:
        self._latest = None


def _count_clusters() -> int:
    from tensorflow.python.eager import context

    functions = context.export_run_metadata().function_graphs
    context.disable_graph_collection()
    graphs = [graph for function in functions for graph in function.partition_graphs]
    return sum(node.op == "_XlaRun" for graph in graphs for node in graph.node)
