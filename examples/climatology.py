"""A monthly climatology of a chunked dataset, which has the same bits at any chunking."""

import zlib

import numpy as np
import xarray as xr

import truevec

days = xr.date_range("2001-01-01", "2010-12-31")
noise = np.random.default_rng(0).normal(280, 10, (len(days), 18, 36)).astype("float32")
weather = xr.Dataset({"temperature": (("time", "lat", "lon"), noise)}, {"time": days})

for chunks in {"time": 100}, {"time": 365, "lon": 10}, {"time": -1}:
    chunked = weather.chunk(chunks)
    ours = truevec.mean(chunked, by="time.month").compute()
    theirs = chunked.groupby("time.month").mean().compute()
    hashes = [zlib.crc32(result.temperature.values.tobytes()) for result in (theirs, ours)]
    print(f"{chunks}: xarray {hashes[0]:08x}, truevec {hashes[1]:08x}")
