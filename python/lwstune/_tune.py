"""`tune_kernel`: writes a suite, runs the program on it, and reads its answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsFloat, SupportsIndex, overload

from ._case import Case
from ._errors import ArgumentError, DeviceError, WrongOutputError
from ._files import SUITE, suite_text
from ._keep import keep_suite, require_replaceable
from ._lookup import StrPath, device_selector
from ._messages import Diagnostic, in_callers_terms
from ._progress import Progress, summary
from ._results import Result, result_from
from ._values import absolute_path, plain
from ._workspace import Workspace, workspace

_OUT_HINT = (
    "\nAn out() buffer does not start as its array. If the kernel reads it, or leaves some of it "
    "unwritten, use inout()."
)


@overload
def tune_kernel(
    source: StrPath | Sequence[StrPath] | None = ...,
    kernel: str | None = ...,
    args: Sequence[object] | Mapping[str, object] | None = ...,
    *,
    covers: Mapping[str, Sequence[object]],
    sizes: None = ...,
    **keywords: Any,
) -> list[Result]: ...


@overload
def tune_kernel(
    source: StrPath | Sequence[StrPath] | None = ...,
    kernel: str | None = ...,
    args: Sequence[object] | Mapping[str, object] | None = ...,
    *,
    sizes: Mapping[str, int] | None = ...,
    **keywords: Any,
) -> Result: ...


@overload
def tune_kernel(
    source: StrPath | Sequence[StrPath] | None = ...,
    kernel: str | None = ...,
    args: Sequence[object] | Mapping[str, object] | None = ...,
    *,
    sizes: Sequence[Mapping[str, object]] | Mapping[str, Sequence[SupportsIndex]],
    **keywords: Any,
) -> list[Result]: ...


@overload
def tune_kernel(
    source: StrPath | Sequence[StrPath] | None = ...,
    kernel: str | None = ...,
    args: Sequence[object] | Mapping[str, object] | None = ...,
    *,
    sizes: Mapping[str, object],
    **keywords: Any,
) -> Any: ...


def tune_kernel(
    source: StrPath | Sequence[StrPath] | None = None,
    kernel: str | None = None,
    args: Sequence[object] | Mapping[str, object] | None = None,
    *,
    global_size: object = None,
    local_size: object = None,
    sizes: object = None,
    params: Mapping[str, object] | None = None,
    db: StrPath | None = None,
    keep: StrPath | None = None,
    device: object = None,
    compiler: StrPath | None = None,
    mode: str = "normal",
    budget: SupportsFloat | str | None = None,
    timeout: SupportsFloat | str | None = None,
    build_timeout: SupportsFloat | str | None = None,
    jobs: SupportsIndex | None = None,
    max_builds: SupportsIndex | None = None,
    seed: SupportsIndex = 0,
    force: bool = False,
    progress: bool = True,
    **fields: Any,
) -> Result | list[Result]:
    """Finds the fastest parameters and local size with which a kernel gives the right output.

    source: the code as text, a path, or a list of those.
    kernel: the kernel's name. For a C or C++ function give `function` instead, and no global size;
        `returns` is then its result's dtype, and `compiler` is as the option of `lwstune tune`.
    args: numpy arrays and scalars, with `out()` or `inout()` around each output. None is changed.
    global_size: 1 to 3 numbers of work items, or expressions of the sizes and the parameters.
    local_size: the same, for a kernel that needs a certain one. Without it, it is searched.
    sizes: named problem sizes. With a list of sizes, a list of results is returned.
    params: each parameter's values. The kernel gets one as a macro.
    db: the database. A call that it holds returns at once, and an interrupted one goes on.
    keep: a folder in which to keep the suite and its files, for `lwstune tune`.
    device: "cl:N", part of a device's name, or a `pyopencl.Device`; the first GPU by default.
    mode, budget, timeout, build_timeout, jobs, max_builds, seed, force: as the options of
        `lwstune tune`. A time is in seconds, or text such as "5m".
    progress: False shows only warnings.
    Other keywords are the fields of a suite's case, such as constraints, tolerance and covers.

    Raises ArgumentError, WrongOutputError or DeviceError.
    """
    case = Case(
        {"source": source, "kernel": kernel, "args": args, "sizes": sizes, "params": params}
        | {"global_size": global_size, "local_size": local_size, **fields}
    )
    flags = _flags(
        device=device_selector(device),
        compiler=_program(compiler),
        mode=mode,
        jobs=jobs,
        max_builds=max_builds,
        seed=seed,
        budget=_time(budget, "budget"),
        timeout=_time(timeout, "timeout"),
        build_timeout=_time(build_timeout, "build_timeout"),
    )
    database = None if db is None else absolute_path(db, "db")
    kept = None if keep is None else Path(absolute_path(keep, "keep"))
    if kept is not None:
        require_replaceable(kept, database)

    display = Progress(progress)
    with workspace() as space:
        call = _Call(case, space, database, kept, display)
        try:
            answers = call.tune(flags, force)
        except KeyboardInterrupt:
            display.say(_after_interrupt(db, force))
            raise
        finally:
            display.clear()
    results = [result_from(answer) for answer in answers]
    for trial in (trial for result in results for trial in result.trials if trial["reason"]):
        trial["reason"] = call.reword(trial["reason"])
    return results if case.has_several_sizes else results[0]


class _Call:
    def __init__(
        self, case: Case, space: Workspace, db: str | None, kept: Path | None, display: Progress
    ) -> None:
        self._case = case
        self._space = space
        self._db = db or str(space.folder / "tuning.json")
        self._to_keep = kept
        self._display = display
        self._answers: dict[str, dict[str, Any]] = {}

    def tune(self, flags: list[str], force: bool) -> list[dict[str, Any]]:
        self._write_suite()
        self._run([*flags, "--force"] if force else flags)
        if not self._answers:
            raise ArgumentError("budget: it ran out before the device was open")
        for answer in self._answers.values():
            self._require_winner(answer)
            self._display.say(summary(answer))
        for answer in self._answers.values():
            for line in answer["summary"]:
                self._display.say(line)
            if answer["selector_failure"]:
                error = WrongOutputError if answer["selector_is_wrong"] else DeviceError
                raise error(self.reword(answer["selector_failure"]))
        return list(self._answers.values())

    def reword(self, message: str | Diagnostic) -> str:
        return in_callers_terms(message, self._case.files, self._space.folder, self._db)

    def _write_suite(self) -> None:
        folder = self._space.folder
        try:
            self._case.files.write(folder)
            (folder / SUITE).write_text(suite_text(self._case.fields), encoding="utf-8")
        except OSError as error:
            raise DeviceError(
                f"cannot write the arrays under {folder.parent}; TMPDIR names another folder: "
                f"{error.strerror or error}"
            ) from None

    def _run(self, flags: list[str]) -> None:
        command = ["python-tune", SUITE, f"--db={self._db}", *flags]
        self._space.run(command, self._on_event, self.reword)

    def _on_event(self, event: str, value: Any) -> None:
        if event == "files":
            self._keep(value)
        elif event == "device":
            for note in value["notes"]:
                self._display.say(f"note: {note}")
            self._display.say(f"Device: {value['description']}")
        elif event == "progress":
            self._display.draw(value["config_id"], value["share"])
        elif event == "warning":
            self._display.warn(self.reword(value))
        elif event == "result":
            self._answers[value["config_id"]] = value

    def _keep(self, used: list[str]) -> None:
        folder, self._to_keep = self._to_keep, None
        if folder is None:
            return
        try:
            keep_suite(self._case.fields, self._space.folder, used, folder)
        except OSError as error:
            raise ArgumentError(f"keep: {error}") from None

    def _require_winner(self, answer: dict[str, Any]) -> None:
        config_id, state = answer["config_id"], answer["state"]
        reason = self.reword(answer["reason"])
        if state == "wrong":
            hint = _OUT_HINT if self._case.has_unfilled_output else ""
            raise WrongOutputError(f"{config_id}: {reason}{hint}")
        if state == "not reached":
            raise ArgumentError(f"budget: it ran out before {config_id} had a winner")
        if state in ("skipped", "none ran") or "launch" not in answer:
            raise DeviceError(f"{config_id}: {reason or 'it has no winner'}")


def _flags(**values: object) -> list[str]:
    given = {name: plain(value, name) for name, value in values.items()}
    # An empty value would take the next flag for its own.
    return [
        f"--{name.replace('_', '-')}={value}"
        for name, value in given.items()
        if value not in (None, "")
    ]


def _program(name: StrPath | None) -> str | None:
    """The program runs in another folder."""
    if name is None:
        return None
    return absolute_path(name, "compiler") if "/" in str(name) else str(name)


def _time(value: object, where: str) -> object:
    seconds = value.total_seconds() if hasattr(value, "total_seconds") else plain(value, where)
    # The program reads no exponents.
    return f"{seconds:f}" if isinstance(seconds, float) else seconds


def _after_interrupt(db: StrPath | None, force: bool) -> str:
    if db is None:
        return "Interrupted. Pass db= to keep the work of a search."
    without = " without force" if force else ""
    return f"Interrupted. The work is saved in {db}, and the same call{without} goes on from there."
