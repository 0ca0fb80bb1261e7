#!/usr/bin/env python3
"""Measure which pulsars the default search finds, how well it measures them, and what it lists that is not there.

    found     pulsars of seven periods against their S/N, in clean and in dirty data; and the errors against the truth
    false     the believed rows of white noise, of red noise and of dirty data
    crowded   faint pulsars beside one of S/N 3000 and strong interference, at 1024 channels and DM 0 to 1000
    riptide   fast folding beside riptide on the same series (needs the package riptide-ffa)

A recording is 268 s of 64 channels at 128 us, from 1582 MHz down to 1182 MHz, searched to DM 300.
"""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from runs import skymill

Table = dict[str, NDArray[np.float64]]

SAMPLES, TSAMP = 1 << 21, 128e-6
# Each period has the duty cycle that is usual for it, and DMs at which a channel does not smear it away.
KINDS = {0.002: (0.1, 10), 0.01: (0.05, 25), 0.05: (0.04, 100), 0.25: (0.03, 250), 1: (0.02, 250)}
KINDS |= {5: (0.01, 250), 30: (0.005, 250)}
FOLDING = """stages:
  - {use: normalize}
  - {use: dedisperse, dms: [0]}
  - {use: ffa, threshold: -6}
outputs: [ffa]
"""


@dataclass(frozen=True)
class Pulsar:
    period: float
    dm: float
    duty: float
    snr: float

    def option(self) -> str:
        return f"--pulsar=period={self.period},dm={self.dm},width={self.duty * self.period},snr={self.snr}"

    def row(self, table: Table) -> int | None:
        """The row whose pulse drifts by less than two widths over the recording."""
        drift = np.abs(1 / table["period"] - 1 / self.period) * SAMPLES * TSAMP
        rows = np.flatnonzero(drift < 2 * self.duty)
        return int(rows[0]) if rows.size else None


def drawn(random: np.random.Generator, snr: float) -> list[Pulsar]:
    return [
        Pulsar(period * random.uniform(0.9, 1.1), random.uniform(0.3, 1) * dm, duty, snr)
        for period, (duty, dm) in KINDS.items()
    ]


def searched(options: argparse.Namespace, folder: Path, skies: list[list[str]], channels: int, dm: int) -> list[Table]:
    """Simulates a recording from each list of options, and searches them in one batch."""
    shape = f"--samples={SAMPLES} --tsamp={TSAMP} --channels={channels} --fch1=1582 --foff={-400 / channels}"
    paths = [folder / f"{i}.fil" for i in range(len(skies))]
    for path, sky in zip(paths, skies, strict=True):
        options.seed += 1
        skymill(
            options.skymill, "simulate", path, *shape.split(), "--bits=8", "--smearing", f"--seed={options.seed}", *sky
        )
    skymill(options.skymill, "run", "pulsars", *paths, "-o", folder, "--force", f"--set=dm_max={dm}")
    tables = []
    for path in paths:
        path.unlink()
        with h5py.File(f"{path}.pulsars.h5") as file:
            tables.append({name: column[:] for name, column in file["pulsars"].items()})
    return tables


def strays(table: Table, pulsars: list[Pulsar]) -> list[str]:
    rows = set(range(len(table["period"]))) - {pulsar.row(table) for pulsar in pulsars}
    return [f"{table['period'][i]:.6g} s at DM {table['dm'][i]:.0f}, {table['sigma'][i]:.1f} sigma" for i in rows]


def found(options: argparse.Namespace, folder: Path) -> None:
    random = np.random.default_rng(options.seed)
    for name, dirt in (("clean", []), ("dirty", ["--dirty"])):
        print(f"{name}: found of {options.count}, at periods of {', '.join(map(str, KINDS))} s")
        pulls, false = [], []
        for snr in options.snrs:
            skies = [drawn(random, snr) for _ in range(options.count)]
            tables = searched(options, folder, [[*dirt, *(p.option() for p in sky)] for sky in skies], 64, 300)
            hits = np.zeros(len(KINDS), int)
            for sky, table in zip(skies, tables, strict=True):
                false += strays(table, sky)
                for kind, pulsar in enumerate(sky):
                    if (row := pulsar.row(table)) is None:
                        continue
                    hits[kind] += 1
                    truth = {"period": pulsar.period, "pdot": 0, "dm": pulsar.dm}
                    pulls.append([(table[k][row] - truth[k]) / table[f"{k}_error"][row] for k in truth])
            print(f"  S/N {snr:g}: {hits}", flush=True)
        spread = np.sqrt(np.mean(np.square(pulls), 0)).round(2)
        print(f"  period, pdot and DM miss by {spread} errors (rms), and at most {np.abs(pulls).max(0).round(1)}")
        print(f"  {len(false)} other believed rows in {options.count * len(options.snrs)} recordings: {false}")


def false(options: argparse.Namespace, folder: Path) -> None:
    for name, sky in (("white", []), ("red", ["--red-noise=3"]), ("dirty", ["--dirty"])):
        rows = [strays(table, []) for table in searched(options, folder, [sky] * options.count, 64, 300)]
        print(f"{name}: {sum(map(len, rows))} believed rows in {options.count} recordings: {[r for r in rows if r]}")


def crowded(options: argparse.Namespace, folder: Path) -> None:
    random = np.random.default_rng(options.seed)
    skies = [[*drawn(random, 25), Pulsar(random.uniform(0.3, 1), 27, 0.01, 3000)] for _ in range(2)]
    interference = ["--mains=frequency=50,level=1", Pulsar(0.1371, 0, 0.03, 400).option()]
    tables = searched(options, folder, [[*interference, *(p.option() for p in sky)] for sky in skies], 1024, 1000)
    for sky, table in zip(skies, tables, strict=True):
        missed = [f"{pulsar.period:.4g} s" for pulsar in sky if pulsar.row(table) is None]
        print(f"crowded: {len(sky) - len(missed)} of {len(sky)} found, not {missed}; others: {strays(table, sky)}")


def riptide(options: argparse.Namespace, folder: Path) -> None:
    """riptide has the plan of its own example. Each S/N is that of the best boxcar near the true period."""
    import riptide as peer

    random = np.random.default_rng(options.seed)
    (folder / "ffa.yaml").write_text(FOLDING)
    shape = f"--samples={SAMPLES} --tsamp={TSAMP} --channels=1 --bits=32 --force"
    for period, duty in ((0.25, 0.03), (1, 0.002), (1, 0.02), (1, 0.1), (5, 0.002), (5, 0.01), (30, 0.005), (30, 0.03)):
        pairs = []
        for trial in range(options.count):
            pulsar = Pulsar(period * random.uniform(1, 1.1), 0, duty, 12)
            series = folder / "series.h5"
            skymill(
                options.skymill, "simulate", series, *shape.split(), f"--seed={options.seed + trial}", pulsar.option()
            )
            near = f"--set=ffa.period_min={pulsar.period * 0.9} --set=ffa.period_max={pulsar.period * 1.1}".split()
            skymill(options.skymill, "run", folder / "ffa.yaml", series, "-o", folder, "--force", *near)
            with h5py.File(folder / "series.ffa.h5") as file:
                peaks = {name: column[:] for name, column in next(iter(file["ffa"].values())).items()}
            with h5py.File(series) as file:
                samples = peer.TimeSeries.from_numpy_array(file["data"][:].ravel(), TSAMP)
            bins = 240 if period < 0.5 else 480 if period < 2 else 960
            _, gram = peer.ffa_search(
                samples,
                period_min=pulsar.period * 0.98,
                period_max=pulsar.period * 1.02,
                bins_min=bins,
                bins_max=bins * 13 // 12,
                rmed_width=5,
            )
            row = pulsar.row(peaks)
            pairs.append((0 if row is None else peaks["snr"][row], gram.snrs.max()))
        ours, theirs = np.mean(pairs, 0)
        print(f"{period} s, duty {duty}: S/N {ours:.1f}, riptide {theirs:.1f}, ratio {ours / theirs:.2f}", flush=True)


def main() -> None:
    cases = {case.__name__: case for case in (found, false, crowded, riptide)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", choices=list(cases))
    parser.add_argument("--skymill", default="skymill", help="the program")
    parser.add_argument("--folder", help="where the recordings and results go for the while")
    parser.add_argument("--count", type=int, default=20, help="the recordings for each figure")
    parser.add_argument("--snrs", type=float, nargs="+", default=[8, 10, 12, 14, 18])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        for case in options.cases:
            cases[case](options, Path(folder))


if __name__ == "__main__":
    main()
