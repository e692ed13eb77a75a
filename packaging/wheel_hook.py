"""Hatchling's build hook: builds the bundle for this processor, and puts it in the wheel.

LWSTUNE_BAZEL_OPTIONS holds options for Bazel, quoted as for a shell.
"""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MACHINES = ("aarch64", "x86_64")


def build_bundle(tree: Path, machine: str, scratch: Path) -> Path:
    """Returns the folder of the unpacked bundle."""
    options = shlex.split(os.environ.get("LWSTUNE_BAZEL_OPTIONS", ""))
    bundle = ["tools/bundle", f"--unpacked={scratch}", machine, *options]
    environment = {**os.environ, "LWSTUNE_NO_SUDO": "1"}
    if (tree / "bazel-bin").is_symlink() or "OUTPUT_BASE" in os.environ:
        status = subprocess.call(bundle, cwd=tree, env=environment)
    else:
        # pip deletes its clone, so Bazel's server and files must go with it.
        environment["OUTPUT_BASE"] = str(scratch / "bazel")
        try:
            status = subprocess.call(bundle, cwd=tree, env=environment)
        finally:
            if (scratch / "bazel").exists():
                expunge = "source tools/lib/setup.sh && run_bazel clean --expunge"
                subprocess.call(["bash", "-c", expunge], cwd=tree, env=environment)
    if status != 0:
        sys.exit("lwstune's program could not be built; docs/install.md says what that needs")
    return scratch / f"lwstune-bundle-{machine}"


def platform_tag(bundle: Path, machine: str) -> str:
    """The oldest system that auditwheel finds the bundle to run on. It reads only wheels."""
    probe = bundle.with_name(f"probe-0-py3-none-linux_{machine}.whl")
    files = {
        f"probe/{path.relative_to(bundle)}": path for path in bundle.rglob("*") if path.is_file()
    }
    with zipfile.ZipFile(probe, "w") as archive:
        for name, path in files.items():
            archive.write(path, name)
        archive.writestr("probe-0.dist-info/RECORD", "".join(f"{name},,\n" for name in files))
        archive.writestr("probe-0.dist-info/WHEEL", "Root-Is-Purelib: false\n")
    report = subprocess.check_output([sys.executable, "-m", "auditwheel", "show", probe], text=True)
    found = re.search(r'following\s+platform\s+tag:\s+"(\w+)"', report)
    if found is None:
        sys.exit(f"auditwheel names no platform for the wheel:\n{report}")
    return found[1]


class BundleHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="lwstune-wheel-"))
        if version == "editable":
            return
        try:
            self.add_bundles(build_data)
        except BaseException:
            shutil.rmtree(self.scratch, ignore_errors=True)
            raise

    def add_bundles(self, build_data: dict[str, Any]) -> None:
        tree, machine = Path(self.root), platform.machine()
        if sys.platform != "linux" or machine not in MACHINES:
            sys.exit(f"lwstune needs Linux on {' or '.join(MACHINES)}, not {platform.platform()}")
        included = build_data["force_include"]
        bundle = build_bundle(tree, machine, self.scratch)
        # The tag vouches for the system's C and C++ libraries, and a wheel with its own gets none.
        shutil.rmtree(bundle / "runtime")
        (bundle / "licences/libc6").unlink(missing_ok=True)
        included[str(bundle)] = "lwstune/_bundle"
        # Where --on looks for another processor's.
        for other in MACHINES:
            archive = tree / "dist" / f"lwstune-bundle-{other}.tar.gz"
            if other != machine and archive.is_file():
                included[str(archive)] = f"lwstune/share/lwstune/bundles/{archive.name}"
        # No module is compiled, so any Python will do.
        build_data["tag"] = f"py3-none-{platform_tag(bundle, machine)}"
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.scratch)
