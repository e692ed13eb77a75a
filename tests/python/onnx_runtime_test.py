"""A model's shapes are those that ONNX Runtime makes, on random graphs."""

from __future__ import annotations

import math
import os
import sys
import unittest
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from lwstune.onnx.graph import Shape
from lwstune.onnx.inference import infer_nodes
from onnx_random_steps import STEPS, Step, opset_imports
from onnx_support import declared

if sys.version_info < (3, 11):
    raise unittest.SkipTest("this version of ONNX Runtime needs Python 3.11")

import onnxruntime

GRAPHS = int(1000 * float(os.environ.get("LWSTUNE_TEST_EFFORT", 1)))
OLDEST_OPSET, NEWEST_OPSET = 7, 25
MAX_ELEMENTS = 20_000


def model_of(steps: list[Step], y: str, shape: Sequence[int | None]) -> onnx.ModelProto:
    nodes = [node for step in steps for node in step.nodes]
    nodes.append(helper.make_node("Identity", [y], ["y"]))
    return helper.make_model(
        helper.make_graph(nodes, "random", [declared(steps[0].x, shape)], [declared("y", None)]),
        opset_imports=opset_imports(steps[0].opset),
        functions=[function for step in steps for function in step.functions],
        ir_version=10,
    )


def shape_at_run_time(step: Step, y: str) -> Shape | None:
    """None if the step is refused."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    # With symbolic extents, what its own copy of onnx infers has no say.
    made = model_of([step], y, [None] * step.rank).SerializeToString()
    try:
        session = onnxruntime.InferenceSession(made, options)
        return tuple(session.run(None, {step.x: np.zeros(step.shape, np.float32)})[0].shape)
    except Exception:  # Its errors have no base of their own.
        return None


class RandomGraphsTest(unittest.TestCase):
    def check_graph(self, seed: int, ran: Counter[str]) -> None:
        draw = Step(seed)
        opset, image_axes = draw.randint(OLDEST_OPSET, NEWEST_OPSET), draw.choice([1, 2, 2, 3])
        shape = (
            *draw.numbers(2, 1, 4),
            *draw.numbers(image_axes, 1, (300, 40, 10)[image_axes - 1]),
        )
        x, steps = "x", []
        for index in range(6):
            step, kind = Step(f"{seed} {index}"), draw.choice(STEPS)
            step.begin(x, shape, opset)
            y = kind(step)
            expected = shape_at_run_time(step, y)
            if expected is None:
                continue
            ran[kind.__name__] += 1
            made = model_of([*steps, step], y, (steps or [step])[0].shape)
            if draw.coin():
                # Many files declare what onnx infers, right or wrong.
                made = onnx.shape_inference.infer_shapes(made)
            nodes = infer_nodes(made, Path())
            found = (nodes[-1].outputs[0].shape, [node.misfit for node in nodes if node.misfit])
            if found != (expected, []):
                self.fail(f"{found} is not {expected}:\n{onnx.printer.to_text(made)}")
            if 0 < len(expected) < 6 and 0 < math.prod(expected) < MAX_ELEMENTS:
                x, shape, steps = y, expected, [*steps, step]

    def test_each_step_has_the_shape_that_onnx_runtime_makes(self) -> None:
        ran: Counter[str] = Counter()
        for seed in range(GRAPHS):
            with self.subTest(seed=seed):
                self.check_graph(seed, ran)
        rare = [kind.__name__ for kind in STEPS if ran[kind.__name__] < GRAPHS / 100]
        self.assertEqual(rare, [], "ONNX Runtime refuses nearly all of these")
