"""A PostgreSQL server of our own, on a private socket, to be recorded under pgbench."""

import os
import shutil
import tempfile
from pathlib import Path

from support.oracle import perf_counts
from support.tools import hotlock, missing, record, run, table


def postgres_tools():
    """PGBIN names a build's bin directory; the default is the system's."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/pgbench"))
    return Path(os.environ.get("PGBIN") or (installed and installed[-1].parent)
                or missing("PostgreSQL is not installed"))


def named_counts(recording):
    """The samples in each of the server's named functions, by hotlock and by perf."""
    perfs = {symbol: count for (image, symbol), count in perf_counts(recording).items()
             if image == "postgres" and symbol != "[unknown]" and "@plt" not in symbol}
    ours = {row["symbol"]: int(row["samples"])
            for row in table("report", recording, "--by", "symbol", "--image", "postgres")
            if row["symbol"] and not row["symbol"].startswith("0x") and "@plt" not in row["symbol"]}
    return ours, perfs


class Postgres:
    """A context manager."""

    def __init__(self, tools=None):
        self.tools = tools or postgres_tools()
        self.home = Path(tempfile.mkdtemp())
        self.user = ""
        if os.geteuid() == 0:
            shutil.chown(self.home, "nobody")
            self.user = "setpriv --reuid=nobody --regid=nogroup --clear-groups"
        self.control = f"{self.user} {self.tools}/pg_ctl -s -w -D data -l log"
        self.options = {"cwd": self.home, "env": {
            "PGHOST": str(self.home), "PGUSER": "test", "PGPORT": "5432", "PGDATABASE": "postgres"}}

    def __enter__(self):
        try:
            run("sh", "-ec", f"""
                {self.user} {self.tools}/initdb -D data -U test -A trust --no-locale --no-sync
                printf '%s\\n' "listen_addresses=''" "unix_socket_directories='{self.home}'" \\
                    fsync=off shared_buffers=512MB autovacuum=off jit=off >>data/postgresql.conf
                {self.control} start; {self.tools}/pgbench -i -q -s 20; {self.control} stop
                """, **self.options)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        run("sh", "-c", f"{self.control} -m immediate stop", status=None, **self.options)
        shutil.rmtree(self.home)

    def record(self, output, pgbench, options):
        """Record the server from its start to its stop, with pgbench's output beside the file."""
        return record(output, "sh", "-ec", f"""
            {self.control} start
            {self.tools}/pgbench -n -c 8 -j 2 {pgbench} >'{output.with_suffix(".txt")}'
            {self.control} stop""", options=options, **self.options)

    def record_locks(self, output, pgbench):
        """Record the running server with hotlock-record, while 16 clients wait for its disk."""
        run("sh", "-c", f"{self.control} -o '-c fsync=on' start", **self.options)
        try:
            pid = (self.home / "data" / "postmaster.pid").read_text().split()[0]
            hotlock("record", "-q", "-o", output, "-p", pid, "--", self.tools / "pgbench", "-n",
                    "-c", 16, "-j", 2, *pgbench.split(), **self.options)
        finally:
            run("sh", "-c", f"{self.control} stop", **self.options)
