"""Finds the commit that a workflow's change is held against, and fetches it if need be."""

import re
import subprocess
from pathlib import Path
from typing import Any


class NoBase(Exception):
    """Its message is for the workflow's author."""


def git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise NoBase(f"git {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout.strip()


def succeeds(*arguments: str) -> bool:
    return subprocess.run(["git", *arguments], capture_output=True).returncode == 0


def has(revision: str) -> bool:
    return succeeds("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def is_shallow() -> bool:
    return git("rev-parse", "--is-shallow-repository") == "true"


def fetch(*arguments: str, depth: str) -> None:
    # A depth would make a whole clone shallow.
    git("fetch", "--no-tags", *([depth] if is_shallow() else []), "--", "origin", *arguments)


def parents() -> list[str]:
    """From the commit itself, since a shallow clone hides them from other commands."""
    header = git("cat-file", "commit", "HEAD").partition("\n\n")[0]
    return [line.split()[1] for line in header.splitlines() if line.startswith("parent ")]


def present(revision: str) -> str:
    name = re.split("[~^]", revision)[0]
    steps = revision[len(name) :]
    # A workspace that is used again may have an old state of a branch.
    if has(revision) and not name.startswith("origin/"):
        return revision
    wanted = git("rev-parse", "HEAD") if name == "HEAD" else name.removeprefix("origin/")
    fetch(wanted, depth="--unshallow" if steps else "--depth=1")
    return git("rev-parse", "FETCH_HEAD") + steps


def fork_point(branch: str) -> str:
    fetch(branch, git("rev-parse", "HEAD"), depth="--unshallow")
    return git("merge-base", "HEAD", "FETCH_HEAD")


def base_of_pull_request(head: str, base: str) -> str:
    # The usual checkout is a merge of the pull request into its base.
    if parents()[1:] == [head]:
        return present(parents()[0])
    fork = fork_point(base)
    # Under pull_request_target it is the base itself, which would always pass.
    if not succeeds("merge-base", "--is-ancestor", head, "HEAD"):
        raise NoBase("the checkout lacks the pull request's changes; run on pull_request")
    return fork


def base_commit(event: dict[str, Any], against: str) -> str:
    if against:
        return present(against)
    if request := event.get("pull_request"):
        return base_of_pull_request(request["head"]["sha"], request["base"]["sha"])
    before = event.get("merge_group", {}).get("base_sha") or event.get("before", "")
    if before.strip("0"):
        return present(before)
    # For a new branch it is all zeros.
    trunk = event.get("repository", {}).get("default_branch")
    if before and trunk and (fork := fork_point(trunk)) != git("rev-parse", "HEAD"):
        return fork
    candidates = parents()
    if not candidates:
        raise NoBase("this is the first commit, so there is nothing to compare with")
    return present(candidates[0])


def fetch_submodules(base: str) -> None:
    """As far as it can: lwstune says if the suite needs one that is missing."""
    top = Path(git("rev-parse", "--show-toplevel"))
    listed = git("ls-tree", "-rz", "--full-tree", "--end-of-options", base)
    for commit, path in re.findall(r"(?:^|\0)160000 commit (\w+)\t([^\0]+)", listed):
        there = ["-C", str(top / path)]
        if (top / path / ".git").exists() and not succeeds(*there, "cat-file", "-e", commit):
            succeeds(*there, "fetch", "--no-tags", "origin", commit)
