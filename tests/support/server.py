"""Building and recording tests/programs/server.c."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.binaries import build, report
from support.tools import PROGRAMS, missing, need, record, run


def build_server(output, *flags, worker="really_ran"):
    return build(output, f"-DWORKER={worker}", "-fno-toplevel-reorder", "-fno-reorder-functions",
                 *flags, source=PROGRAMS / "server.c")


def in_namespaces(script):
    """A command that runs a script with mounts and process ids of its own."""
    unshare = [need("unshare"), "--map-root-user", "--mount", "--pid", "--kill-child"]
    if run(*unshare, "true", status=None).returncode:
        missing("namespaces cannot be made here")
    return [*unshare, "sh", "-ec", script]


@contextmanager
def serving(*command, **options):
    """Starts a server. Gives its pid, and a function that attaches perf for one request."""
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          **options) as server:
        assert server.stdout.readline() == b"ready\n"
        pid = (Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().strip()
               if "unshare" in str(command[0]) else server.pid)
        ends = server.stdin.fileno(), server.stdout.fileno()

        def attach(output, *more):
            return record(output, "bash", "-c", "echo >&%d; read <&%d" % ends,
                          options=("-F", 5000, "-p", pid, *more), pass_fds=ends)

        yield pid, attach


def hottest(data, *options, **run_options):
    """The function with the most samples, and the messages."""
    counts, messages = report(data, *options, key="image,symbol", **run_options)
    assert "never_ran" not in counts
    return counts.most_common(1)[0][0], messages
