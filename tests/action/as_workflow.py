"""Prints action.yml as a reusable workflow, since actionlint reads only a workflow's steps."""

import sys
from pathlib import Path

import yaml

action = yaml.safe_load(Path("action.yml").read_text())
inputs = {name: {**field, "type": "string"} for name, field in action["inputs"].items()}
job = {
    "runs-on": "ubuntu-latest",
    "outputs": {name: field["value"] for name, field in action["outputs"].items()},
    "steps": action["runs"]["steps"],
}
yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}, sys.stdout)
