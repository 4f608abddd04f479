"""The rows of the table that ci/bench prints."""

from dataclasses import dataclass


@dataclass
class Row:
    what: str
    ours: str
    peers: str
    result: str
    target: str
    is_met: bool


def ratio_row(what: str, ours: str, peers: str, ratio: float, least: float) -> Row:
    shown = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2f}"
    return Row(what, ours, peers, shown + " times", f"{least:,g} or more", ratio >= least)


def growth_row(what: str, small: str, large: str, growth: float, most: float) -> Row:
    return Row(what, large, small, f"{growth:.1f} times", f"{most:g} or less", growth <= most)
