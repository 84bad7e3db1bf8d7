"""Area-weighted monthly means of a chunked dataset, which have the same bits at any chunking."""

import zlib

import numpy as np
import xarray as xr

import truevec

days = xr.date_range("2001-01-01", "2004-12-31")
noise = np.random.default_rng(0).normal(280, 10, (len(days), 18, 36)).astype("float32")
coords = {"time": days, "lat": np.linspace(-85, 85, 18)}
weather = xr.Dataset({"temperature": (("time", "lat", "lon"), noise)}, coords)
area, globe = np.cos(np.deg2rad(weather.lat)), ["lat", "lon"]

for chunks in {"time": 100}, {"time": 365, "lon": 10}, {"lat": 5}:
    chunked = weather.chunk(chunks)
    ours = truevec.mean(truevec.mean(chunked.resample(time="MS")).weighted(area), dim=globe)
    theirs = chunked.resample(time="MS").mean().weighted(area).mean(globe)
    hashes = [zlib.crc32(result.temperature.values.tobytes()) for result in (theirs, ours)]
    print(f"{chunks}: xarray {hashes[0]:08x}, truevec {hashes[1]:08x}")
