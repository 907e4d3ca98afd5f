"""What the repair suites leave out: blocked episodes that only foresight can solve.

python -m benchmarks.foresight
"""

from collections import Counter

from tabulate import tabulate

from pga.evaluation.repairable import (
    create_reference_runner,
    draw_episodes,
    filter_blocked_episodes,
)
from pga.evaluation.suites import load_split
from pga.repair.search import Search
from pga.worlds import load_environment

if __name__ == "__main__":
    environment = load_environment("standard")
    drawn = draw_episodes(environment, load_split(environment, "test"), range(4))
    episodes = filter_blocked_episodes(environment, drawn)
    played, fresh = (create_reference_runner(environment, episodes) for _ in range(2))
    fresh.start()
    search, found, completed = Search(environment, fresh.judge), Counter[str](), Counter[str]()
    for row, result in enumerate(played.run()):
        kind = (
            "lean repairs"
            if search.run(row).plan
            else "foresight"
            if search.run(row, lean=False).plan
            else "nothing"
        )
        found[kind] += 1
        completed[kind] += result.completed
    rows = [(kind, found[kind], completed[kind]) for kind in found]
    print(tabulate(rows, ["search solves it by", "episodes", "the planner completes"], "github"))
