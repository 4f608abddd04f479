"""Measures zksim beside its peers, in one run. Usage: bench.py BUILD CLASS_PATH [NAME...]"""

import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import measure

HERE = Path(__file__).parent


@dataclass
class Row:
    what: str
    ours: str
    peers: str
    result: str
    target: str
    is_met: bool


def ratio_row(what: str, ours: str, peers: str, ratio: float, least: float) -> Row:
    shown = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"
    return Row(what, ours, peers, shown + " times", f"{least:,.0f} or more", ratio >= least)


def failover(build: Path, class_path: str) -> Iterator[Row]:
    seeds = 5000
    program = next(path for path in (build / "scenarios.txt").read_text().splitlines() if "failover" in path)
    settings = {"ZKSIM_FILTER": "cut_off_leader_is_replaced", "ZKSIM_SEEDS": str(seeds), "ZKSIM_JOBS": "1"}
    ours = [measure([program], settings, one_core=True) for _ in range(3)]
    rate = seeds / statistics.median(cost.seconds for cost in ours)
    megabytes = max(cost.megabytes for cost in ours)

    curator = measure(["java", "-Dzookeeper.admin.enableServer=false", "-cp", class_path, str(HERE / "Failover.java"),
                       "3", "4000", "500", "expire", "5"], {}, one_core=False, attempts=5)  # it hangs now and then
    curators_rate = 1 / statistics.median(map(float, curator.output.split()))
    yield ratio_row("Failovers a second", f"{rate:,.0f}", f"{curators_rate:.2f}", rate / curators_rate, 2000)
    yield Row("Memory of a worker", f"{megabytes:.0f} MB", f"{curator.megabytes:.0f} MB", "", "under 64 MB",
              megabytes < 64)


BENCHMARKS: dict[str, Callable[[Path, str], Iterator[Row]]] = {"failover": failover}


def main(build: str, class_path: str, *names: str) -> int:
    unknown = [name for name in names if name not in BENCHMARKS]
    if unknown:
        raise SystemExit(f"unknown benchmark {unknown[0]}; there are {', '.join(BENCHMARKS)}")
    print("| | zksim | Peer | Better by | Target |\n|---|---|---|---|---|")
    all_met = True
    for name in names or BENCHMARKS:
        for row in BENCHMARKS[name](Path(build), class_path):
            verdict = "" if row.is_met else " MISSED"
            print(f"| {row.what} | {row.ours} | {row.peers} | {row.result} | {row.target}{verdict} |", flush=True)
            all_met &= row.is_met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
