"""What the benchmarks share. They may also import the live tests' `recording` and `servers`."""
import random
import statistics
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / "build" / "offcpu-flame"
MAKE_FOLDED = ROOT.parent / "shared" / "make-folded"

Result = TypeVar("Result")


def interleave(contenders: Mapping[str, Callable[[], Result]], rounds: int,
               turns: Mapping[str, int] | None = None) -> dict[str, list[Result]]:
    """Runs each once a round, or for its `turns`, shuffled, so that noise falls on all alike."""
    results: dict[str, list[Result]] = {name: [] for name in contenders}
    order = [name for name in contenders for _ in range((turns or {}).get(name, 1))]
    shuffler = random.Random(1)
    for _ in range(rounds):
        shuffler.shuffle(order)
        for name in order:
            results[name].append(contenders[name]())
    return results


def added(results: Mapping[str, list[float]], name: str, base: str = "alone") -> list[float]:
    """Round by round, how much more than `base`."""
    return [value - alone for value, alone in zip(results[name], results[base])]


def spread(values: list[float], digits: int = 2) -> str:
    """The median, and the quartiles around it."""
    if len(values) < 2:
        return f"{values[0]:.{digits}f}"
    low, middle, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def at_most(what: str, value: float, limit: float, unit: str = "") -> bool:
    held = value <= limit
    print(f"{what}: {value:.3g}{unit}, target at most {limit:.3g}{unit}:",
          "held" if held else "MISSED", flush=True)
    return held
