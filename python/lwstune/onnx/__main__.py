"""The command line of `python -m lwstune.onnx`."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from pathlib import Path

from .errors import InputError

BAD_INPUT = 2
CANNOT_WRITE = 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m lwstune.onnx",
        description="Prints a suite of an ONNX model's data movement, for `lwstune tune`. "
        "What is left out is listed on standard error.",
        epilog="Example: python -m lwstune.onnx model.onnx --dim batch_size=1 > suite.json",
    )
    parser.add_argument("model", metavar="MODEL.onnx", type=Path, help="its weights are not read")
    parser.add_argument(
        "--dim",
        metavar="NAME=N",
        action="append",
        default=[],
        help="the size of a symbolic dimension; repeat the option for each",
    )
    parser.add_argument(
        "--dtype", metavar="T", help="the element type of every case, such as f16 (the model's own)"
    )
    return parser.parse_args()


def say(text: str) -> None:
    # The model's own names must not drive the terminal.
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), file=sys.stderr)


def suite_of(path: Path, dims: list[str], dtype: str | None) -> str:
    # These need the onnx package, and --help does not.
    from .case import BYTES_OF_TYPE, Types
    from .dimensions import fix_dimensions, parse_sizes
    from .inference import infer_nodes
    from .reading import read_model
    from .suite import Suite

    types = Types(None if dtype is None else dtype.strip().lower())
    if types.forced not in (None, *BYTES_OF_TYPE):
        raise InputError(f"--dtype {dtype!r} is not one of {' '.join(BYTES_OF_TYPE)}")
    sizes = parse_sizes(dims)
    suite = Suite()
    try:
        model = read_model(path)
        fix_dimensions(model.graph, sizes)
        for node in infer_nodes(model, path.parent):
            suite.add(node, types)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for line in suite.omissions():
        say(line)
    if not suite.cases:
        raise InputError(f"{path}: none of its nodes gives a case, so there is no suite")
    say(suite.summary())
    name = Path(os.fsencode(path.name).decode(errors="replace"))
    settings = "".join(f", {dimension}={size}" for dimension, size in sizes.items())
    return suite.as_json(name.stem, f"The data movement of {name}{settings}.")


def main() -> int:
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    arguments = parse_arguments()
    try:
        text = suite_of(arguments.model, arguments.dim, arguments.dtype)
    except ImportError as error:
        say(f"error: {error}. Reading a model needs the extra lwstune[onnx]: pip install onnx")
        return BAD_INPUT
    except InputError as error:
        say(f"error: {error}")
        return BAD_INPUT
    try:
        with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as output:
            output.write(text)
    except OSError as error:
        say(f"error: cannot write the suite: {error.strerror}")
        return CANNOT_WRITE
    return 0


if __name__ == "__main__":
    sys.exit(main())
