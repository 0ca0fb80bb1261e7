"""Fails unless the results in two folders, made on two devices, agree to within rounding."""

import sys
from pathlib import Path

import h5py
import numpy as np

TOLERANCE = 1e-4  # Of a dataset's largest value.


def numbers_in(path: Path) -> dict[str, np.ndarray]:
    found = {}

    def take(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset) and item.dtype.kind in "iufc":
            found[name] = np.asarray(item[()], dtype=complex)

    with h5py.File(path) as file:
        file.visititems(take)
    return found


def agree(one: np.ndarray, other: np.ndarray) -> bool:
    allowed = TOLERANCE * np.abs(one[np.isfinite(one)]).max(initial=0)
    return one.shape == other.shape and bool(np.allclose(one, other, rtol=0, atol=allowed, equal_nan=True))


def main() -> int:
    first, second = Path(sys.argv[1]), Path(sys.argv[2])
    compared = differing = 0
    for path in sorted(first.glob("*.h5")):
        ours, theirs = numbers_in(path), numbers_in(second / path.name)
        for name in sorted(ours.keys() | theirs.keys()):
            compared += 1
            if name not in ours or name not in theirs or not agree(ours[name], theirs[name]):
                differing += 1
                print(f"{path.name}: /{name} differs")
    print(f"{compared} datasets compared, {differing} differ")
    return 0 if compared > 0 and differing == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
