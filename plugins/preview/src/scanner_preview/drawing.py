"""Draws sampled bands as a PNG."""

import warnings
from typing import Any

import numpy as np
import rasterio  # type: ignore[import-untyped]


def to_png(bands: Any) -> bytes:
    """Return one band in grey or three in colour. Missing values are transparent."""
    is_picture = len(bands) == 3 and bands.dtype == np.uint8
    values = np.ma.masked_invalid((abs(bands) if np.iscomplexobj(bands) else bands).astype(float))
    levels = values.filled(0) if is_picture else np.stack(list(map(_stretched, values)))
    alpha = 255 * ~np.ma.getmaskarray(values).all(axis=0, keepdims=True)
    pixels = np.concatenate([levels, alpha]).astype(np.uint8)
    count, height, width = pixels.shape
    with warnings.catch_warnings(), rasterio.MemoryFile() as file:
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with file.open(driver="PNG", count=count, height=height, width=width, dtype="uint8") as png:
            png.write(pixels)
        return bytes(file.read())


def _stretched(band: Any) -> Any:
    """Spread the middle 96% of the values from 0 to 255, so that outliers do not flatten them."""
    if band.count():
        for percentiles in ((2, 98), (0, 100)):
            low, high = np.percentile(band.compressed(), percentiles)
            if high > low:
                return np.clip((band.filled(low) - low) / (high - low) * 255, 0, 255).round()
    return np.full(band.shape, 128)
