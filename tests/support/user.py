"""Running the tools as an ordinary user, who may not be able to read the tree."""

import os
import pwd
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.tools import BUILD, missing, need, run


@contextmanager
def ordinary_user():
    """Gives a home with the tools in its `bin`, and the options that make run() that user's."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / "bin").mkdir()
        for path in (*BUILD.glob("tools/hotlock-*"), *BUILD.glob("*/lib*.so*")):
            if path.is_file():
                shutil.copy(path, home / "bin")
        libraries = filter(None, [f"{home}/bin", os.environ.get("LD_LIBRARY_PATH")])
        options = {"cwd": home, "env": {
            "HOME": name, "TMPDIR": name, "LD_LIBRARY_PATH": ":".join(libraries),
            "PATH": f"{home}/bin:{os.environ['PATH']}"}}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
            options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
        trial = "record -N --no-bpf-event -e cpu-clock -o trial.data true".split()
        if run(need("perf"), *trial, status=None, **options).returncode:
            missing("perf cannot record for an ordinary user here")
        yield home, options
