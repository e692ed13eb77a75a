"""Prints the man page, made from the --help of the program that is named."""

import re
import subprocess
import sys

CLOSING = r""".SH EXIT STATUS
.IP 0
Done, even if candidates were rejected or the budget ran out.
.IP 1
A regression, or a case with only wrong outputs.
.IP 2
Bad usage or input.
.IP 3
A device or host failed, or no candidate ran.
.IP 4
A lookup that missed, or a comparison with no verdict.
.SH ENVIRONMENT
.TP
.B LWSTUNE_OPENCL_LIBRARY
The OpenCL library to open, in place of those that are looked for.
.SH FILES
Under the prefix that it is installed in:
.TP
.I share/doc/lwstune/docs/
The full manual.
.TP
.I share/lwstune/
The built\-in suites, and the JSON schemas of suites and databases."""


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("`", "")


def entries(text: str, heading: str) -> list[tuple[str, str]]:
    """A section of the help has terms, and their meanings from column 30."""
    section = re.search(rf"^{heading}:\n((?:  .*\n)+)", text, re.MULTILINE)
    found: list[tuple[str, str]] = []
    lines = section[1].splitlines() if section else []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if following.startswith(" " * 30):
            found.append((line.strip(), following.strip()))
        elif not line.startswith(" " * 30):
            found.append((line[:30].strip(), line[30:]))
    return found


def describe(program: str, words: list[str]) -> None:
    text = output(program, *words, "--help")
    if commands := entries(text, "Subcommands"):
        for name, _ in commands:
            describe(program, [*words, name])
        return
    about, usage = text.splitlines()[:2]
    print(f".SS {roff(usage.removeprefix('Usage: '))}\n{roff(about)}.")
    for term, meaning in entries(text, "Positionals") + entries(text, "Options"):
        if not term.startswith("-h,"):
            print(f".TP\n.B {roff(term)}\n{roff(meaning)}")
    print(f".PP\nExample:\n.B {roff(text.partition('Example:')[2].strip())}")


def main() -> None:
    program = sys.argv[1]
    print(f'.TH LWSTUNE 1 "" "{output(program, "--version").strip()}"')
    print(".SH NAME\nlwstune \\- tune and benchmark OpenCL and SIMD kernels")
    print(".SH SYNOPSIS\n.B lwstune\n.I command\n.RI [ options ]")
    print(f".SH DESCRIPTION\n{roff(output(program, '--help').splitlines()[0])}")
    print(".SH COMMANDS")
    describe(program, [])
    print(CLOSING)


if __name__ == "__main__":
    main()
