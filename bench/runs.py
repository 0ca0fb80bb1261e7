"""A timed run of skymill, and how several timings are shown."""

import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Run:
    seconds: float
    peak_bytes: int


def peak_bytes(pid: int) -> int:
    """So far; 0 once the process has ended. What wait4 gives would include this script's own memory."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) << 10 if found else 0


def skymill(program: str, *words: object, watch: bool = False) -> Run:
    """Only with `watch`, which may slow it a little, is its memory measured."""
    run = Run(0, 0)
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        with subprocess.Popen([program, *map(str, words)], stdout=log, stderr=log) as process:
            while watch and process.poll() is None:
                run.peak_bytes = max(run.peak_bytes, peak_bytes(process.pid))
                time.sleep(0.002)
        run.seconds = time.perf_counter() - start
        if process.returncode != 0:
            log.seek(0)
            raise SystemExit(log.read())
    return run


def spread(values: list[float], digits: int = 2) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"
