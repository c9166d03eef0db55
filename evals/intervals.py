"""Bootstrap intervals."""

import numpy as np
from numpy.typing import ArrayLike


def ratio_interval(totals: ArrayLike, counts: ArrayLike) -> tuple[float, float, float]:
    """sum(totals) / sum(counts), and its 95% interval when the rows are resampled."""
    above, below = np.asarray(totals), np.asarray(counts)
    drawn = np.random.default_rng(0).integers(len(above), size=(2000, len(above)))
    low, high = np.quantile(above[drawn].sum(1) / below[drawn].sum(1), [0.025, 0.975])
    return float(above.sum() / below.sum()), float(low), float(high)
