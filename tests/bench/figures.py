"""Samples, and how they are reported."""

import statistics
from collections.abc import Sequence


def spread(samples: Sequence[float], unit: str, scale: float = 1) -> str:
    """The median, then the least and the most."""
    middle, low, high = (
        scale * x for x in (statistics.median(samples), min(samples), max(samples))
    )
    return f"{number(middle)} {unit} ({number(low)} to {number(high)})"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
