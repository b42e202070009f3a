"""Runs of a benchmark, made to order."""

from pathlib import Path

from support.perfdata import Event, Recording

TICK = 10**7


def pgbench(tps, seconds=10):
    return (f"number of clients: 8\nduration: {seconds} s\n"
            f"number of transactions actually processed: {round(tps * seconds)}\n"
            f"tps = {tps:.6f} (without initial connection time)\n")


def save_run(stem, seconds, output=None, busy=1):
    """STEM.data, in which `busy` processors run for so long, and the output as STEM.txt."""
    recording = Recording([Event(period=TICK)])
    recording.comm("server")
    for tick in range(round(seconds * 10**9 / TICK)):
        recording.sample(0x1000, busy, time=10**10 + tick * TICK)
    Path(stem).parent.mkdir(exist_ok=True)
    if output is not None:
        Path(f"{stem}.txt").write_text(output)
    return recording.save(Path(f"{stem}.data"))
