"""Reads what `hist` and bcc's tools print."""
import re

BCC_HEAD = re.compile(r"^ {5}[um]secs {15}: count {5}distribution$", re.MULTILINE)
BCC_ROW = re.compile(r"^ *(\d+) -> (\d+) +: (\d+) +\|[* ]{40}\|$", re.MULTILINE)


def text_buckets(text):
    """{lower edge: count} of the buckets that are not empty, summed over all histograms."""
    counts = {}
    for low, _, count in BCC_ROW.findall(text):
        if int(count):
            counts[int(low)] = counts.get(int(low), 0) + int(count)
    return counts


def buckets(histogram):
    return {bucket["low"]: bucket["count"] for bucket in histogram["buckets"] if bucket["count"]}


def median_bucket(counts):
    """The lower edge of the bucket that holds the median."""
    seen = 0
    for low in sorted(counts):
        seen += counts[low]
        if 2 * seen >= sum(counts.values()):
            return low
    raise AssertionError("the histogram is empty")


def by(key, entries):
    found = {entry[key]: entry for entry in entries}
    assert len(found) == len(entries), entries
    return found


def lost(report):
    """Events that ended inside the recording and are in no histogram."""
    return sum(report["not_counted"][cause] for cause in
               ("table_full", "too_many_in_flight", "no_end", "hook_skipped"))
