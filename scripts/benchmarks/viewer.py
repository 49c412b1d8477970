"""Draws 200,000 stacks as SVG and as a page; times the page's opening and zooming in Chromium."""
import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import BINARY, MAKE_FOLDED, at_most

HERE = Path(__file__).resolve().parent
STACKS = 200_000
ROUNDS = 5


def write_stacks(folder: Path, count: int, weights: str) -> Path:
    path = folder / f"{weights}-{count}.folded"
    with path.open("w") as out:
        subprocess.run([sys.executable, str(MAKE_FOLDED), str(count), weights], stdout=out,
                       check=True)
    return path


def render(source: Path, suffix: str) -> tuple[float, float]:
    """Seconds of CPU and megabytes at the peak, reading included."""
    command = ["/usr/bin/time", "-f", "%U %S %M", str(BINARY), "render", str(source), "-o",
               str(source.with_suffix(suffix))]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    user, system, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    return user + system, kilobytes / 1024


def render_median(source: Path, suffix: str) -> tuple[float, float]:
    seconds, megabytes = zip(*(render(source, suffix) for _ in range(ROUNDS)))
    return statistics.median(seconds), max(megabytes)


def check_page(source: Path, name: str) -> list[bool]:
    render(source, ".html")
    done = subprocess.run(["node", str(HERE / "viewer_page.js"), str(source.with_suffix(".html"))],
                          stdout=subprocess.PIPE, check=True)
    page = json.loads(done.stdout)
    with source.open() as lines:
        frames = sum(line.count(";") + 1 for line in lines)
    zooms_ms = page["zoomMs"]
    return [
        at_most(f"page, {name}: frames left out", abs(frames - page["frames"]), 0),
        at_most(f"page, {name}: open", page["openMs"] / 1000, 2, " s"),
        at_most(f"page, {name}: click to paint, median", statistics.median(zooms_ms), 50, " ms"),
        at_most(f"page, {name}: click to paint, 90th percentile",
                statistics.quantiles(zooms_ms, n=10)[-1], 50, " ms"),
    ]


def check_growth(folder: Path, source: Path) -> list[bool]:
    larger = write_stacks(folder, 10 * STACKS, "zipf")
    held = []
    for suffix in (".svg", ".html"):
        small, large = render_median(source, suffix), render_median(larger, suffix)
        for what, little, much in zip(("CPU", "memory"), small, large):
            held.append(at_most(f"{suffix}, ten times the input: {what}", much / little, 12, "x"))
    return held


def run(args: argparse.Namespace) -> bool:
    if not MAKE_FOLDED.exists():
        print(f"Not measured: {MAKE_FOLDED}, which writes the input, is missing.")
        return False
    held = []
    with tempfile.TemporaryDirectory() as name:
        sources = {weights: write_stacks(Path(name), STACKS, weights)
                   for weights in ("zipf", "flat")}
        for weights, source in sources.items():
            seconds, megabytes = render_median(source, ".svg")
            held.append(at_most(f"SVG, {weights} weights: CPU", seconds, 1, " s"))
            held.append(at_most(f"SVG, {weights} weights: memory", megabytes, 200, " MB"))
            held += check_page(source, f"{weights} weights")
        held += check_growth(Path(name), sources["zipf"])
    return all(held)
