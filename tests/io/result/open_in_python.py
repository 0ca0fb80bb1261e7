"""Opens the results that result_file_test.cpp writes, as a user would."""

import sys

import h5py
import numpy as np
import xarray

path, worded_path = sys.argv[1:]

with h5py.File(path) as result:
    assert result.attrs["format_version"] == 1
    assert list(result["/"]) == ["stats", "series", "total", "peaks", "bursts", "none"]
    maximum = result["stats/max"]
    assert [dimension.label for dimension in maximum.dims] == ["time", "beam", "band"]
    assert list(maximum.dims[0][0]) == [0.5, 0.75, 1, 1.25]
    assert maximum.dims[0][0].attrs["units"] == "s"
    assert list(result["series/x2/data"]) == [1 + 2j, 3 - 4j]
    assert result["total/data"][()] == 1e300

stats = xarray.open_dataset(path, group="stats")
assert list(stats.data_vars) == ["min", "max"]
assert stats["max"].sel(time=0.75, beam=2, band=1400) == 11
assert list(stats.coords["band_label"].values) == ["low", "hé"]
assert stats.attrs["source_name"] == "B0329+54"

assert list(xarray.open_dataset(path, group="series/x2")["time"]) == [0, 2]
assert xarray.open_dataset(path, group="total")["data"].dims == ()
assert xarray.open_dataset(path, group="peaks")["coordinate"].attrs["units"] == "Hz"

bursts = xarray.open_dataset(path, group="bursts")
assert list(bursts.data_vars) == ["snr", "dm", "beam", "plane"]
assert bursts["beam"].dtype == np.int64
assert bursts["plane"].dims == ("candidate", "dm_axis")
assert xarray.open_dataset(path, group="none")["snr"].shape == (0,)

with h5py.File(worded_path) as result:
    assert list(result["worded/reason"].asstr()[...]) == ["trop étroit", ""]
    assert result["worded"].attrs["kind"] == "table"
    assert result["worded"].attrs["table_role"] == "rejected"

worded = xarray.open_dataset(worded_path, group="worded").to_dataframe()
assert worded.to_dict("list") == {"reason": ["trop étroit", ""], "snr": [9.5, 7]}
assert xarray.open_dataset(worded_path, group="none")["reason"].shape == (0,)
