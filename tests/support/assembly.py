"""Programs in assembly, for recordings that are made to order."""

from support.perfdata import Recording
from support.tools import need, run

START = 5 * 10**9


class Program:
    """Functions in assembly, whose labels end in _at and are left out of the binary."""

    def __init__(self, folder, functions, arch, prefix="", head=""):
        self.folder, self.arch, self.binary = folder, arch, folder / "server"
        source = folder / "server.s"
        source.write_text(head + "".join(
            f".globl {name}\n.type {name},%function\n{name}: {code}\n.size {name},.-{name}\n"
            for name, code in functions.items()))
        run(need(f"{prefix}gcc"), "-nostdlib", "-static", "-Wl,--build-id,-e0", source, "-o",
            self.binary)
        rows = map(str.split, run(f"{prefix}nm", self.binary).stdout.splitlines())
        self.at = {row[2]: int(row[0], 16) for row in rows if len(row) == 3}
        run(f"{prefix}strip", "-w", "-N", "*_at", self.binary)

    def recording(self, *events, **header):
        recording = Recording(list(events), features={"arch": self.arch}, **header)
        recording.load(self.binary)
        recording.now = START
        return recording
