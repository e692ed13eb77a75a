"""Gathers the cases of a model's nodes, and an account of those that have none."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .case import Case, Types
from .convolutions import flip_weights, im2col
from .errors import LeftOut
from .fully_connected import FULLY_CONNECTED, convert_fc_weights, flatten
from .graph import Node
from .permutations import blocks, transpose

CONVOLUTIONS = ("Conv", "ConvInteger", "ConvTranspose", "QLinearConv", "com.microsoft.FusedConv")
CASE_MAKERS: dict[str, list[Callable[[Node, Types], Iterator[Case]]]] = {
    **{kind: [im2col, flip_weights] for kind in CONVOLUTIONS},
    **{kind: [convert_fc_weights] for kind in FULLY_CONNECTED},
    "DepthToSpace": [blocks],
    "Flatten": [flatten],
    "Reshape": [flatten],
    "SpaceToDepth": [blocks],
    "Transpose": [transpose],
}


@dataclass
class Suite:
    # By their JSON, in the order of the model.
    cases: dict[str, Case] = field(default_factory=dict)
    # The nodes that should have had a case, by operator and reason.
    left_out: dict[tuple[str, str], list[Node]] = field(default_factory=dict)
    other_nodes: Counter[str] = field(default_factory=Counter)

    def add(self, node: Node, types: Types) -> None:
        cases: list[Case] = []
        reasons: list[str] = []
        for make_cases in CASE_MAKERS.get(node.kind, []) if node.outputs else []:
            try:
                cases += make_cases(node, types)
            except LeftOut as reason:
                reasons.append(str(reason))
        if node.misfit and not reasons:
            reasons.append(node.misfit)
        self.cases.update((json.dumps(case), case) for case in cases)
        if reasons:
            self.left_out.setdefault((node.kind, reasons[0]), []).append(node)
        elif not cases:
            self.other_nodes[node.kind] += 1

    def as_json(self, name: str, description: str) -> str:
        return (
            f'{{\n  "name": {json.dumps(name)},\n  "description": {json.dumps(description)},\n'
            '  "cases": [\n    ' + ",\n    ".join(self.cases) + "\n  ]\n}\n"
        )

    def omissions(self) -> Iterator[str]:
        for (_, reason), nodes in self.left_out.items():
            others = f" (and {len(nodes) - 1} more like it)" if len(nodes) > 1 else ""
            yield f"Left out: {nodes[0]} {reason}{others}"
        if self.other_nodes:
            yield f"Left out, with no built-in op to tune: {counted(self.other_nodes)}"

    def summary(self) -> str:
        ops = Counter(str(case["op"]) for case in self.cases.values())
        return f"{len(self.cases)} case{'s' if len(self.cases) > 1 else ''}: {counted(ops)}"


def counted(names: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in names.most_common())
