"""How fast sweeps of whole programs are, and whether their memory grows. The programs are in scenarios/programs."""

import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from measure import family_megabytes, measure
from rows import Row, growth_row, ratio_row
from sweeps import curators_rate


def scenario_of(build: Path, example: str) -> Path:
    return build / f"scenarios/programs/{example}.scenario"


def failover_of(build: Path, example: str) -> Path:
    """The example up to its first `heal`: three contenders start, and the one that wins is cut off and replaced."""
    whole, failover = scenario_of(build, example), scenario_of(build, f"{example}_failover")
    lines = whole.read_text().splitlines(keepends=True)
    failover.write_text("".join(lines[:lines.index("heal\n") + 1]))
    return failover


def sweep(build: Path, scenario: Path, seeds: int) -> list[str]:
    return ["env", f"ZKSIM_SEEDS={seeds}", "ZKSIM_JOBS=1", str(build / "zksim"), "run", str(scenario)]


def without_jit(scenario: Path) -> Path:
    interpreted = scenario.with_stem(f"{scenario.stem}_interpreted")
    before, after = scenario.read_text().split("-- java ")
    interpreted.write_text(f"{before}-- java -Xint {after}")
    return interpreted


def failover(build: Path, class_path: str) -> Iterator[Row]:
    curator, jvm = curators_rate(class_path, 4000, 500), failover_of(build, "curator_leader")
    for language, scenario, seeds, target in [("C", failover_of(build, "leader_daemon"), 1000, 250),
                                              ("Go", failover_of(build, "go_lock"), 1000, 200),
                                              ("Python", failover_of(build, "kazoo_lock"), 500, 100),
                                              ("Node", failover_of(build, "node_leader"), 200, 30),
                                              ("the JVM", jvm, 100, 7),
                                              ("the JVM with `-Xint`", without_jit(jvm), 100, 7)]:
        command = sweep(build, scenario, seeds)
        rate = seeds / statistics.median(measure(command, {}, one_core=True, most_seconds=3600).seconds
                                         for _ in range(3))
        yield ratio_row(f"Failovers a second of whole programs, {language}", f"{rate:.1f}", f"{curator:.2f}",
                        rate / curator, target)


def growth_of_memory(what: str, command: list[str]) -> Row:
    samples = []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            samples.append(family_megabytes(process.pid))
            time.sleep(0.1)
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed with status {process.returncode}")
    tenth = len(samples) // 10
    early, late = statistics.median(samples[tenth:2 * tenth]), statistics.median(samples[-tenth:])
    return growth_row(f"Memory late in 10,000 seeds, beside early: {what}", f"{early:.0f} MB", f"{late:.0f} MB",
                      late / early, 1.1)


def flat(build: Path, _: str) -> Iterator[Row]:
    yield growth_of_memory("C under chaos", sweep(build, scenario_of(build, "leader_daemon"), 10000))
    yield growth_of_memory("Python's failover", sweep(build, failover_of(build, "kazoo_lock"), 10000))
