import subprocess
import sys

PROBLEM = """
import anneal


class Walk(anneal.Problem):
    def __del__(self):
        print("closed")

    def initial_state(self, rng):
        return 5

    def energy(self, x):
        return abs(x)

    def neighbour(self, x, rng):
        return x + int(rng.integers(-1, 2))


problem = Walk()
problem.itself = problem
"""


def test_a_users_objects_are_finalised_at_the_end(tmp_path):
    (tmp_path / "walk.py").write_text(PROBLEM)
    line = [sys.executable, "-m", "anneal", "solve", "walk.py:problem", "--steps", "100"]
    assert subprocess.check_output(line, cwd=tmp_path, text=True).endswith("closed\n")
