"""A board: a real sshd on loopback, with a home folder and a fake OpenCL driver of its own."""

import contextlib
import json
import os
import signal
import socket
import subprocess
from pathlib import Path

from harness import FAKE_DRIVER


def make_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


def family_of(pid):
    children = []
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            children += (task / "children").read_text().split()
    return [pid, *(member for child in children for member in family_of(int(child)))]


class Sshd:
    def __init__(self, name, folder, authorized_keys):
        self.name, self.folder = name, folder
        self.home = folder / "it's my home"
        self.home.mkdir(parents=True)
        self.public_key = make_key(folder / "key")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (folder / "config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/key\nPidFile none\n"
            f"AuthorizedKeysFile {authorized_keys}\nStrictModes no\nPasswordAuthentication no\n"
            f'SetEnv "HOME={self.home}"\nForceCommand exec sh {folder}/login\n'
        )
        self.use_fake()
        self.start()

    def log_in_with(self, commands):
        (self.folder / "login").write_text(
            f'{commands}\necho Welcome; cd; exec sh -c "$SSH_ORIGINAL_COMMAND"\n'
        )

    def use_fake(self, **script):
        script = json.dumps({"log": str(self.folder / "log"), **script})
        self.log_in_with(f"export OCL_ICD_VENDORS={FAKE_DRIVER} LWSTUNE_FAKE='{script}'")
        (self.folder / "log").write_text("")

    def use_slow_builds(self, is_slower=False):
        """With the machine's own driver."""
        self.log_in_with(
            f"export OPENCL_LAYERS={FAKE_DRIVER.with_name('libslow_board.so')} "
            f"LWSTUNE_BUILD_LOG={self.folder}/log POCL_WORK_GROUP_SPECIALIZATION=0 "
            + ("LWSTUNE_SLOWER=1" if is_slower else "")
        )

    def builds(self):
        return (self.folder / "log").read_text().splitlines()

    def hang(self):
        for pid in family_of(self.process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)

    def sizes_launched(self):
        words = (self.folder / "log").read_text().split("\n")[:-1]
        return {int(line.split("bytes=")[1].split()[0]) for line in words if "launch dir" in line}

    def start(self):
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        command = ["/usr/sbin/sshd", "-D", "-e", "-f", self.folder / "config"]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        said = self.process.stderr.readline()
        assert "listening" in said, said

    def kill(self):
        """As when the power goes."""
        if self.process.returncode is not None:
            return
        for pid in family_of(self.process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()
        self.process.stderr.close()
