"""What a call returns, made from the program's JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

_TRIAL_COLUMNS = ("time_ns", "build_ns", "status", "reason")


@dataclass(frozen=True)
class Stage:
    """One kernel's launch. `lws` is None where the local size is left to the driver."""

    kernel: str
    global_size: tuple[int, ...]
    lws: tuple[int, ...] | None


@dataclass(frozen=True)
class Launch:
    """How to build and launch a winner.

    Build the source with `options`, and enqueue `kernel` at `global_size` and `lws`. Those three
    are the first of `stages`. `counts` has the elements of each named argument whose length
    follows the winner. `selected` is True for a covered size that was not tuned.
    """

    config_id: str
    sizes: dict[str, int] = field(repr=False)
    variant: str = field(repr=False)
    params: dict[str, Any]
    options: str
    kernel: str
    global_size: tuple[int, ...]
    lws: tuple[int, ...] | None
    stages: tuple[Stage, ...] = field(repr=False)
    counts: dict[str, int] = field(repr=False)
    selected: bool = field(repr=False)


@dataclass(frozen=True)
class Result(Launch):
    """A winner, with its time and the search that found it.

    `default_time_ns` is the baseline's time, or None if that failed. `trials` has a dictionary
    for each candidate that was tried, as `pandas.DataFrame` takes them. `finished` is False if the
    budget ended the search.
    """

    time_ns: int
    default_time_ns: int | None
    device: str = field(repr=False)
    candidates: int = field(repr=False)
    finished: bool = field(repr=False)
    trials: list[dict[str, Any]] = field(repr=False)


def launch_from(recipe: dict[str, Any], sizes: dict[str, int]) -> Launch:
    stages = tuple(_stage_from(stage) for stage in recipe["stages"])
    return Launch(
        config_id=recipe["config_id"],
        sizes=sizes,
        variant=recipe["variant"],
        # The others are later stages' local sizes.
        params={name: value for name, value in recipe["params"].items() if name.isidentifier()},
        options=recipe["options"],
        kernel=stages[0].kernel,
        global_size=stages[0].global_size,
        lws=stages[0].lws,
        stages=stages,
        counts=recipe.get("counts", {}),
        selected=recipe.get("selected", False),
    )


def result_from(answer: dict[str, Any]) -> Result:
    return Result(
        **vars(launch_from(answer["launch"], answer["sizes"])),
        time_ns=round(answer["time_ns"]),
        default_time_ns=round(answer["default_time_ns"]) or None,
        device=answer["device"],
        candidates=answer["candidates"],
        finished=answer["finished"],
        trials=[_trial_from(trial) for trial in answer["trials"]],
    )


def _stage_from(stage: dict[str, Any]) -> Stage:
    extents = tuple(stage["global"])
    local = stage["local"]
    return Stage(stage["kernel"], extents, tuple(local[: len(extents)]) if local else None)


def _trial_from(trial: dict[str, Any]) -> dict[str, Any]:
    return {
        **{
            f"param:{name}" if name in _TRIAL_COLUMNS else name: value
            for name, value in trial["configuration"].items()
        },
        **{name: trial[name] for name in _TRIAL_COLUMNS},
    }
