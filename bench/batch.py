#!/usr/bin/env python3
"""What a batch costs beyond its samples.

small:   the survey of many 48 MB recordings (the slow Pushchino mode), with the time and memory of each.
listing: finding and skipping many finished recordings, at three sizes of archive.

The recordings are hard links, so they come from the page cache.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

FILES_IN_A_FOLDER = 720
# Some file systems allow no more.
LINKS_TO_A_FILE = 30_000


def skymill(*words: object) -> str:
    return subprocess.run(["skymill", *map(str, words)], check=True, capture_output=True, text=True).stderr


def link_archive(original: Path, archive: Path, indices: range, ending: str = ".h5") -> None:
    target = original
    for index in indices:
        path = archive / f"{index // FILES_IN_A_FOLDER:04}" / f"{index:06}{ending}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if (index - indices.start) % LINKS_TO_A_FILE == 0:
            target = Path(shutil.copy2(original, path))
        else:
            os.link(target, path)


def resident_megabytes(process: int) -> float:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) / 1024 if found else float("nan")


def small_files(folder: Path, count: int) -> None:
    recording = folder / "slow.h5"
    skymill("simulate", recording, "--samples", 36000, "--tsamp", "0.1s", "--beams", 48, "--channels", 7)
    link_archive(recording, folder / "archive", range(count))
    skymill("run", "survey", recording, "-o", folder / "warm")

    ends: list[float] = []
    memory: list[float] = []
    start = time.perf_counter()
    command = ["skymill", "run", "survey", str(folder / "archive"), "-o", str(folder / "results")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        for line in process.stderr:
            if " -> " in line:
                ends.append(time.perf_counter())
                memory.append(resident_megabytes(process.pid))
            elif line.startswith(("Device", "error")):
                print(line, end="")
    whole = time.perf_counter() - start
    assert process.returncode == 0 and len(ends) == count, "the batch failed"
    print(
        f"{count} files of {recording.stat().st_size / 1e6:.0f} MB in {whole:.2f} s: {whole / count * 1e3:.1f} ms each"
    )
    print(f"  the first after {ends[0] - start:.2f} s; each further {(ends[-1] - ends[0]) / (count - 1) * 1e3:.1f} ms")
    print("  host memory:", ", ".join(f"{memory[count * i // 100]:.0f} MB at {i}%" for i in (5, 25, 50, 75, 95)))


def listing(folder: Path, count: int) -> None:
    recording, archive, results = folder / "tiny.h5", folder / "tiny", folder / "finished"
    skymill("simulate", recording, "--samples", 12288, "--channels", 2, "--bits", 8)
    skymill("run", "survey", recording, "-o", folder)
    result = folder / "tiny.survey.h5"
    made = 0
    for size in (count // 4, count // 2, count):
        # Every recording has the content that `result` was made from, as in an archive that was copied with its dates.
        link_archive(recording, archive, range(made, size))
        link_archive(result, results, range(made, size), ".survey.h5")
        made = size
        start = time.perf_counter()
        said = skymill("run", "survey", archive, "-o", results)
        seconds = time.perf_counter() - start
        assert f"0 done, {size} skipped" in said, said[-500:]
        print(f"{size} finished files listed and skipped in {seconds:.2f} s: {seconds / size * 1e6:.0f} us each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--small", type=int, default=1000, metavar="FILES", help="0 leaves it out")
    parser.add_argument("--listing", type=int, default=100_000, metavar="FILES", help="0 leaves it out")
    parser.add_argument("--folder", help="where the temporary files go")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        if arguments.small:
            small_files(Path(folder).resolve(), arguments.small)
        if arguments.listing:
            listing(Path(folder).resolve(), arguments.listing)


if __name__ == "__main__":
    main()
