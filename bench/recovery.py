#!/usr/bin/env python3
"""Measure the sensitivity of the burst search, with its defaults, on simulated recordings, both clean and dirty.

    snr     the share of bursts that are found and believed, against their S/N
    band    the share of the S/N recovered, against the share of the band that a burst fills; and how true the DM is
    shape   the share of the S/N recovered, against width and DM, in clean data
    beside  the share of faint bursts that are found and believed beside a bright pulsar
    false   the believed rows for each hour, with no bursts

Bursts are Gaussian, at random times, DMs and frequencies, and widened by the dispersion within a channel. Their injected
S/N is that of an ideal filter. Each recording is 134 s long, and is deleted afterwards.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from injections import BOTTOM, CHANNELS, TOP, TSAMP, Burst, Table, delay, device_of, search, simulate

SAMPLES = 1 << 21
SKIES = {"clean": [], "dirty": ["--dirty"]}
# The period and the width in seconds, and the usual S/N of one pulse.
PULSARS = ((0.714, 0.006, 120), (0.714, 0.006, 1500), (0.089, 0.002, 120), (0.033, 0.001, 30))
SHOWN = ("snr", "snr_dm0", "dm", "time", "width", "band_low", "band_high")


@dataclass(frozen=True)
class Kind:
    dm: float
    samples: float
    snr: float
    band: float = 1
    index: float = 0


@dataclass
class Found:
    """What became of one burst."""

    share: float = 0
    believed: bool = False
    dm_in_errors: float = np.nan


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.random = np.random.default_rng(options.seed)
        self.device = ""

    def search_all(self, recordings: list[list[Burst]], sky: list[str]) -> list[Table]:
        def one(bursts: list[Burst], seed: int) -> Table:
            with tempfile.TemporaryDirectory() as name:
                path = Path(name) / "sky.fil"
                words = ["--smearing", f"--seed={seed}", *sky]
                simulate(self.options.skymill, path, SAMPLES, bursts, *words, channels=self.options.channels)
                table = search(self.options.skymill, path, path.parent, f"--memory={self.options.memory}")[1]
                self.device = device_of(path.parent)
                return table

        with ThreadPoolExecutor(self.options.jobs) as pool:
            return list(pool.map(one, recordings, self.random.integers(1, 1 << 30, len(recordings)).tolist()))

    def burst_of(self, kind: Kind) -> Burst:
        low = BOTTOM + self.random.uniform() * (1 - kind.band) * (TOP - BOTTOM)
        high = TOP if kind.band == 1 else low + kind.band * (TOP - BOTTOM)
        dm = kind.dm * self.random.uniform(0.9, 1.1)
        return Burst(0, dm, kind.samples, kind.snr, "gaussian", low, high, kind.index)

    def inject(self, kinds: list[Kind], sky: list[str]) -> dict[Kind, list[Found]]:
        waiting = [kinds[i % len(kinds)] for i in self.random.permutation(len(kinds) * self.options.each)]
        recordings: list[dict[Burst, Kind]] = [{}]
        time = 1.0
        for kind in waiting:
            gap = (self.options.spacing / 2 + 8 * kind.samples * TSAMP) * self.random.uniform(1, 1.1)
            if time + 2 * gap + 1.1 * kind.dm * delay(BOTTOM) > SAMPLES * TSAMP:
                recordings.append({})
                time = 1.0
            recordings[-1][replace(self.burst_of(kind), time=time + gap)] = kind
            time += 2 * gap
        found: dict[Kind, list[Found]] = {kind: [] for kind in kinds}
        for placed, table in zip(recordings, self.search_all([[*own] for own in recordings], sky), strict=True):
            for burst, kind in placed.items():
                found[kind].append(Found())
                for row in burst.rows(table)[:1]:
                    error = (table["dm"][row] - burst.dm) / table["dm_error"][row]
                    found[kind][-1] = Found(table["snr"][row] / burst.snr, not table["interference"][row], error)
        return found

    def snr(self) -> None:
        snrs = (6, 7, 8, 9, 10, 12, 15, 20)
        places = [(dm, width) for dm in (200, 1200) for width in (16, 64)]
        print(f"found and believed, of {4 * self.options.each} at each S/N (DM 200 and 1200; 1 and 4 ms)")
        print(" " * 20 + "".join(f"{snr:6}" for snr in snrs))
        for sky, words in SKIES.items():
            found = self.inject([Kind(*at, snr, band) for band in (1, 0.2) for snr in snrs for at in places], words)
            for band in 1, 0.2:
                shares = [np.mean([f.believed for at in places for f in found[Kind(*at, snr, band)]]) for snr in snrs]
                print(f"  {sky}, band {band:<6}" + "".join(f"{share:6.2f}" for share in shares))

    def band(self) -> None:
        spectra = {f"1/{n}": (1 / n, 0.0) for n in (1, 2, 5, 8, 20)} | {"index -10": (1.0, -10.0)}
        places = [(dm, width) for dm in (200, 1200) for width in (16, 64)]
        print(f"the believed share of an S/N of 20, the mean of {4 * self.options.each}, misses counting as 0")
        print(" " * 7 + "".join(f"{name:>10}" for name in spectra))
        for sky, words in SKIES.items():
            found = self.inject([Kind(*at, 20, *spectrum) for spectrum in spectra.values() for at in places], words)
            shares = [
                np.mean([f.share * f.believed for at in places for f in found[Kind(*at, 20, *spectrum)]])
                for spectrum in spectra.values()
            ]
            errors = np.abs([f.dm_in_errors for own in found.values() for f in own if f.believed])
            within = f"DM within 1 and 3 errors: {np.mean(errors < 1):.2f}, {np.mean(errors < 3):.3f}"
            print(f"  {sky}" + "".join(f"{share:10.3f}" for share in shares) + f"    {within}")

    def shape(self) -> None:
        widths, dms = (1, 4, 16, 64, 256, 1024, 16384), (20, 300, 900, 2500)
        found = self.inject([Kind(dm, width, 25) for width in widths for dm in dms], [])
        print(f"the share of an S/N of 25 recovered, marked or not; each the mean of {self.options.each}")
        print("  samples" + "".join(f"  DM {dm:<4}" for dm in dms))
        for width in widths:
            shares = [np.mean([f.share for f in found[Kind(dm, width, 25)]]) for dm in dms]
            print(f"  {width:7}" + "".join(f"  {share:7.3f}" for share in shares))

    def beside(self) -> None:
        kinds = [Kind(dm, width, 12) for dm in (200, 500) for width in (16, 128)]
        print(f"found and believed, of {4 * self.options.each} at S/N 12 (DM 200 and 500; 1 and 8 ms)")
        skies: dict[str, list[str]] = {"alone": []}
        for period, width, snr in PULSARS:
            folded = snr * np.sqrt(SAMPLES * TSAMP / period)
            pulsar = f"--pulsar=period={period},dm=60,width={width}s,snr={folded:.0f},variation=0.4"
            skies[f"beside pulses of S/N {snr} every {period} s"] = [pulsar]
        for sky, words in skies.items():
            found = [f for own in self.inject(kinds, words).values() for f in own]
            kept = np.mean([f.share for f in found if f.believed])
            print(f"  {np.mean([f.believed for f in found]):.2f}, with {kept:.2f} of their S/N, {sky}")

    def false(self) -> None:
        count = int(np.ceil(self.options.minutes * 60 / (SAMPLES * TSAMP)))
        print(f"with no bursts, in {count * SAMPLES * TSAMP / 60:.0f} minutes")
        for sky, words in SKIES.items():
            tables = self.search_all([[] for _ in range(count)], words)
            believed = [(table, row) for table in tables for row in np.flatnonzero(table["interference"] == 0)]
            marked = sum(table["interference"].sum() for table in tables)
            print(f"  {sky}: {len(believed)} believed rows, {marked:.0f} marked")
            for table, row in believed[:10]:
                print("    " + ", ".join(f"{name} {table[name][row]:.5g}" for name in SHOWN))


def main() -> None:
    measures = {
        measure.__name__: measure for measure in (Bench.snr, Bench.band, Bench.shape, Bench.beside, Bench.false)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help="by default, all")
    parser.add_argument("--skymill", default=shutil.which("skymill") or "build/skymill")
    parser.add_argument("--each", type=int, default=10, help="bursts of each kind")
    parser.add_argument("--minutes", type=float, default=60, help="of each sky, for the false rows")
    parser.add_argument("--channels", type=int, default=CHANNELS, help="across the same band; 128 suit a CPU")
    parser.add_argument("--spacing", type=float, default=0.5, help="between bursts, in seconds")
    parser.add_argument("--jobs", type=int, default=4, help="recordings at once")
    parser.add_argument("--memory", default="6G", help="of the device, for each job")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.measures) - set(measures):
        parser.error(f"there is no measure {unknown.pop()}")
    bench = Bench(options)
    for measure in options.measures or measures:
        measures[measure](bench)
    print(bench.device)


if __name__ == "__main__":
    main()
