"""The action's second step: runs `lwstune bench --against-commit`, and publishes the verdict."""

import collections
import hashlib
import http.client
import json
import os
import re
import secrets
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from base_commit import NoBase, base_commit, fetch_submodules
from comment import Comment

OUTCOMES = {0: "passed", 1: "regression", 4: "no verdict"}
BAD_INPUT = 2
LINES_OF_AN_ERROR = 30
LONGEST_LINE = 500


@dataclass
class Verdict:
    code: int
    markdown: str = ""
    log: str = ""

    @property
    def outcome(self) -> str:
        # A shard without cases passes, and prints nothing.
        return OUTCOMES.get(self.code, "error") if self.markdown or self.code == 0 else "error"


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name}", "").strip()


def suites() -> list[str]:
    return [line.strip() for line in given("SUITE").splitlines() if line.strip()]


def as_code(text: str, between: str) -> str:
    """Markdown that shows the text as it is: within a line for " ", or else as a block."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return between.join([fence, text, fence])


def bench_command(event: dict[str, Any]) -> list[str]:
    if not suites():
        raise ValueError("the input 'suite' is empty")
    try:
        more = shlex.split(given("ARGS"))
    except ValueError as error:
        raise ValueError(f"the input 'args': {error}") from error
    base = base_commit(event, given("AGAINST"))
    fetch_submodules(base)
    files = [f"./{suite}" if suite.startswith("-") else suite for suite in suites()]
    flags = [f"--against-commit={base}", "--format=markdown"]
    if given("DB"):
        flags.append(f"--db={given('DB')}")
    return [given("PROGRAM"), "bench", *files, *flags, *more]


def run(command: list[str]) -> Verdict:
    # The pull request's own code runs in there.
    env = {name: value for name, value in os.environ.items() if name != "INPUT_TOKEN"}
    last: collections.deque[str] = collections.deque(maxlen=LINES_OF_AN_ERROR)
    with tempfile.TemporaryFile("w+", errors="replace") as out:
        with subprocess.Popen(
            command, env=env, stdout=out, stderr=subprocess.PIPE, errors="replace"
        ) as process:
            for line in process.stderr or []:
                print(line, end="", flush=True)
                last.append(line.rstrip()[:LONGEST_LINE])
        out.seek(0)
        return Verdict(process.returncode, out.read(), "\n".join(last))


def judge(event: dict[str, Any]) -> Verdict:
    # The runner would obey a line such as "::error::" in a compiler's message.
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    try:
        verdict = run(bench_command(event))
        print(verdict.markdown)
    except (NoBase, OSError, ValueError) as error:
        verdict = Verdict(BAD_INPUT, log=f"error: {error}")
        print(verdict.log)
    print(f"::{resume}::", flush=True)
    return verdict


def report(verdict: Verdict) -> str:
    names = [given("LABEL"), *suites()]
    shown = [as_code(" ".join(name.split())[:LONGEST_LINE], " ") for name in names if name]
    title = "**lwstune:** " + ", ".join(shown[:5]) + (", ..." if shown[5:] else "")
    if verdict.outcome != "error":
        return f"{title}\n\n{verdict.markdown or 'There were no cases.'}"
    return f"{title}\n\n### The gate could not run\n\nThe job's log has the cause.\n"


def update_comment(event: dict[str, Any], verdict: Verdict) -> None:
    if "pull_request" not in event or not given("TOKEN"):
        return
    job = [given("LABEL"), given("WORKING_DIRECTORY"), given("DB"), suites()]
    key = hashlib.sha256(json.dumps(job).encode()).hexdigest()[:16]
    comment = Comment(
        os.environ["GITHUB_API_URL"],
        given("TOKEN"),
        os.environ["GITHUB_REPOSITORY"],
        int(event["pull_request"]["number"]),
        f"<!-- lwstune {key} -->",
    )
    try:
        comment.keep(report(verdict), is_news=verdict.outcome != "passed")
    except (OSError, ValueError, http.client.HTTPException) as error:
        status = getattr(error, "code", "no answer")
        print(
            f"::warning::lwstune could not write its comment ({status})."
            " That needs 'pull-requests: write', which a fork lacks. The summary has the verdict."
        )


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8", errors="replace") as file:
        file.write(text)


def main() -> int:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    verdict = judge(event)
    summary = report(verdict)
    # The runner masks secrets in a summary. In a comment nothing would.
    if verdict.outcome == "error":
        summary += "\n" + as_code(verdict.log, "\n") + "\n"
    append("GITHUB_STEP_SUMMARY", summary)
    append("GITHUB_OUTPUT", f"outcome={verdict.outcome}\n")
    update_comment(event, verdict)
    if verdict.outcome == "passed":
        return 0
    print(f"::error::lwstune: {verdict.outcome}. The job's summary has the details.")
    return verdict.code if verdict.code > 0 else BAD_INPUT


if __name__ == "__main__":
    sys.exit(main())
