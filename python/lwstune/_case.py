"""From the keywords of `tune_kernel` to a suite's case. The program checks what they mean."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._arguments import Arguments
from ._errors import ArgumentError
from ._files import Files
from ._sources import header_folders, sources_of, split_options
from ._values import listed, named, plain

# `global` is a keyword of Python's.
_FIELD_NAMES = {"global_size": "global", "local_size": "local"}
_KERNEL_TUNER_NAMES = {
    "answer": "lwstune.out(array, expected)",
    "expected": "lwstune.out(array, expected)",
    "arguments": "args",
    "atol": "tolerance, which is relative",
    "cache": "db",
    "compiler_options": "options",
    "defines": "define",
    "problem_size": "global_size",
    "restrictions": "constraints",
    "tune_params": "params",
}


class Case:
    """`fields` is its JSON, with a `UserPath` for each of the user's files."""

    def __init__(self, keywords: dict[str, Any]) -> None:
        for name in keywords.keys() & _KERNEL_TUNER_NAMES.keys():
            raise ArgumentError(
                f"{name}: there is no such keyword; use {_KERNEL_TUNER_NAMES[name]}"
            )
        given = {name: value for name, value in keywords.items() if value is not None}
        if "source" not in given and "variants" not in given:
            raise ArgumentError("source: it is missing")
        if "stages" in given and "kernel" in given:
            given.setdefault("name", given["kernel"])
            del given["kernel"]
        self.files = Files()
        self._arguments = Arguments(self.files, "tolerance" in given)
        self.fields = {"sample_data": True, **self._convert(given, "", is_stage=False)}
        self._move_header_folders()

    @property
    def has_unfilled_output(self) -> bool:
        args = self.fields.get("args", [])
        return any(one.get("role") == "out" and "init" not in one for one in args)

    @property
    def has_several_sizes(self) -> bool:
        sizes = self.fields.get("sizes", {})
        if isinstance(sizes, list) or any(
            name not in sizes for name in self.fields.get("covers", {})
        ):
            return True
        return any(isinstance(one, list) for one in sizes.values())

    def _convert(self, given: dict[str, Any], owner: str, is_stage: bool) -> dict[str, Any]:
        """The fields of the case, a variant, a stage or the reference."""
        fields: dict[str, Any] = {}
        for keyword, value in given.items():
            name = _FIELD_NAMES.get(keyword, keyword)
            where = f"{owner}[{keyword!r}]" if owner else keyword
            if name in fields:
                raise ArgumentError(f"{where}: give one of {name}_size and {name}")
            fields[name] = None if value is None else self._field(name, value, where, is_stage)
        return fields

    def _field(self, name: str, value: object, where: str, is_stage: bool) -> Any:
        if name == "source":
            return sources_of(value, self.files, where)
        if name == "args":
            convert = self._arguments.of_stage if is_stage else self._arguments.of_case
            return convert(value, where)
        if name == "returns":
            return self._arguments.of_result(value, where)
        if name in ("variants", "stages"):
            return [
                self._convert(named(one, f"{where}[{i}]"), f"{where}[{i}]", name == "stages")
                for i, one in enumerate(listed(value, where))
            ]
        if name == "reference" and isinstance(value, Mapping):
            return self._convert(named(value, where), where, is_stage=True)
        if name == "reference" and callable(value):
            raise ArgumentError(
                f"{where}: it names a kernel. For an output that numpy computes, pass "
                "lwstune.out(array, expected)"
            )
        return plain(value, where)

    def _move_header_folders(self) -> None:
        """Out of `options`, and into an `include` for the case and for each variant."""
        of_reference: list[str] = []
        reference = self.fields.get("reference")
        if isinstance(reference, dict) and "options" in reference:
            reference["options"], of_reference = split_options(reference["options"], "reference")
        inherited = {name: self.fields.get(name) for name in ("options", "include")}
        for fields in [self.fields, *self.fields.get("variants", [])]:
            given = {**inherited, **fields}
            options, folders = split_options(given["options"], "options")
            if "options" in fields:
                fields["options"] = options
            if fields is self.fields:
                folders += of_reference
            fields["include"] = header_folders(given["include"], folders, "include")
