import nbclient
import nbformat

CLASS = """
@anneal.compiled
class Walk(anneal.Problem):
    def initial_state(self, rng): return 20
    def neighbour(self, x, rng): return x + rng.choice((-1, 1))
    def energy(self, x): return abs(x - {goal})

result = anneal.solve(Walk(), steps=20_000, seed=0, progress=True)
print("best", result.best_state)
result
"""


def test_a_compiled_class_can_be_defined_and_redefined_in_a_real_kernel(tmp_path):
    sources = ["import anneal", CLASS.format(goal=3), CLASS.format(goal=-4)]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=300)
    for cell, goal in zip(notebook.cells[1:], (3, -4), strict=True):
        text = "".join(output.get("text", "") for output in cell.outputs)
        shown = [output.data["text/html"] for output in cell.outputs if "data" in output]
        assert text == f"best {goal}\n"
        assert "<progress" in shown[0] and "100%" in shown[0]
        assert "best energy" in shown[1]
