"""Runs a composite action's steps as GitHub's runner does, for the features that ours uses."""

import json
import re
import subprocess
from dataclasses import dataclass

import yaml


@dataclass
class Job:
    code: int
    log: str
    summary: str
    outputs: dict

    def commands(self):
        """The lines of the log that the runner would obey."""
        heard = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.log)
        return re.findall(r"(?m)^\s*(::.*)", heard)


def run_action(action, workspace, scratch, env, event, inputs):
    described = yaml.safe_load((action / "action.yml").read_text())
    values = {"github.token": "workflow-token"}

    def expanded(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: values.get(found[1], ""), text)

    assert inputs.keys() <= described["inputs"].keys()
    for name, field in described["inputs"].items():
        values[f"inputs.{name}"] = inputs.get(name, expanded(field.get("default", "")))
    (scratch / "event").write_text(json.dumps(event))
    (scratch / "summary").write_text("")
    env = env | {
        "GITHUB_ACTION_PATH": str(action),
        "GITHUB_EVENT_PATH": str(scratch / "event"),
        "GITHUB_OUTPUT": str(scratch / "output"),
        "GITHUB_STEP_SUMMARY": str(scratch / "summary"),
    }
    log = ""
    for step in described["runs"]["steps"]:
        assert step.keys() <= {"name", "id", "shell", "working-directory", "env", "run"}
        (scratch / "output").write_text("")
        done = subprocess.run(
            [step["shell"], "-eo", "pipefail", "-c", expanded(step["run"])],
            cwd=workspace / expanded(step.get("working-directory", "")),
            env=env | {name: expanded(value) for name, value in step["env"].items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        log += done.stdout
        for name, value in re.findall(r"(?m)^(\w+)=(.*)", (scratch / "output").read_text()):
            values[f"steps.{step['id']}.outputs.{name}"] = value
        if done.returncode != 0:
            break
    outputs = {name: expanded(field["value"]) for name, field in described["outputs"].items()}
    return Job(done.returncode, log, (scratch / "summary").read_text(), outputs)
