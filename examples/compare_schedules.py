"""Race a schedule of your own against the built-in ones, and write a report.

Run it again with more runs or another schedule: only what is missing is done.
"""

from pathlib import Path

import anneal

CITIES = Path(__file__).parent / "data" / "cities.tsp"


def quadratic(stage: anneal.schedules.Stage) -> float:
    return stage.end + (stage.start - stage.end) * (1 - stage.progress) ** 2


if __name__ == "__main__":
    comparison = anneal.compare(
        CITIES,
        ["geometric", "linear", "huang", quadratic],
        runs=12,
        sweeps=300,
        seed=1,
        output="schedule-race",
    )
    print(comparison)
    print("Open schedule-race/report.html")
