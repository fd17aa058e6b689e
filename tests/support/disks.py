"""A disk that a test may fill."""

import errno
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.needs import program
from tests.support.deployment import family_of


class SmallDisk:
    """A tmpfs of its own. Where mounting is not allowed, a limit on file size stands in for being full."""

    def __init__(self, folder):
        self.folder = folder
        mount = ["mount", "-t", "tmpfs", "-o", "size=256m,mode=755", "tmpfs", folder]
        self.mounted = subprocess.run(mount, capture_output=True).returncode == 0

    @contextmanager
    def full(self, processes):
        if self.mounted:
            self._fill(self.folder / "filler")
        else:
            _limit_files(processes, 0)
        try:
            yield
        finally:
            if self.mounted:
                (self.folder / "filler").unlink()
            else:
                _limit_files(processes, "unlimited")

    @staticmethod
    def _fill(path):
        with path.open("wb", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(1 << 20))
            except OSError as error:
                assert error.errno == errno.ENOSPC


def _limit_files(processes, size):
    for process in processes:
        for pid in family_of(process):
            with suppress(FileNotFoundError):  # It has ended.
                owner = Path(f"/proc/{pid}").stat()
                limit = [program("prlimit"), f"--pid={pid}", f"--fsize={size}:"]
                subprocess.run(limit, user=owner.st_uid, group=owner.st_gid, capture_output=True)


@contextmanager
def small_disk():
    with tempfile.TemporaryDirectory(prefix="evalsite-disk-") as name:
        Path(name).chmod(0o755)  # PostgreSQL may run as another user.
        disk = SmallDisk(Path(name))
        try:
            yield disk
        finally:
            if disk.mounted:
                subprocess.run(["umount", "--lazy", name], check=True)
