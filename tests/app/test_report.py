"""report.html and the terminal's summary."""

import html
import re
import shlex
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from svmlab.report.chart import Plot, Scale
from svmlab.study import breakdown

HOSTILE = ["<script>alert(1)</script>", '{{7*7}}"><img src=x>', "\x1b[2J\u202e$\\frac{$ [/bold]"]


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.source, self.elements = (folder / "report.html").read_text(encoding="utf-8"), []
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def all(self, wanted):
        return [attributes for tag, attributes in self.elements if tag == wanted]

    def section(self, name):
        return re.search(f'<section id="{name}".*?</section>', self.source, re.DOTALL)[0]


@pytest.mark.parametrize(
    ("line", "sections"),
    [
        ("dataset=wine", "search confusion hardest certificate"),
        ("dataset=moons tuning=c_sweep", "search boundary confusion hardest certificate"),
        ("dataset=sinc", "search boundary residuals hardest certificate"),
        ("dataset=wine model=one_class tuning=none", "confusion hardest certificate"),
        ("dataset=wine model=logistic", "search confusion hardest"),
        ("dataset=xor tuning=none evaluation=none solver.record_path=true", "boundary certificate"),
    ],
)
def test_the_page_has_its_parts_in_order_and_loads_nothing(run, line, sections):
    result = run(line if "evaluation" in line else f"{line} evaluation=holdout")
    page = Page(result.folder)
    expected = ["verdict", *sections.split(), "data", "command"]
    assert [each["id"] for each in page.all("section")] == expected
    assert all(html.escape(sentence) in page.section("verdict") for sentence in result.verdict)
    assert not page.all("script") + page.all("link") + page.all("a")
    assert all(each["src"].startswith("data:image/") for each in page.all("img"))
    assert not re.search(r"url\(|\bnan\b", re.sub(r'"data:[^"]*"', "", page.source))
    assert (result.folder / "figures" / "boundary.png").exists() == ("boundary" in sections)


def test_the_page_shows_the_runs_own_numbers_and_its_command_repeats_it(run):
    result = run("dataset=iris seed=3 model.C=0.5 tuning=grid tuning.values.sigma=[1,2]")
    page, said = Page(result.folder), result.predictions
    cells = re.findall(r'--shade:[\d.]+">(\d+)<', page.section("confusion"))
    assert list(map(int, cells)) == list(confusion_matrix(said.label, said.prediction).ravel())
    figures = breakdown.per_class(result.answer.responses, result.target)
    expected = precision_recall_fscore_support(said.label, said.prediction)
    assert figures[["precision", "recall", "f1", "rows"]].T.to_numpy() == pytest.approx(
        np.array(expected)
    )
    wrong = set(said.row[said.label != said.prediction])
    hardest = list(map(int, re.findall(r"<tr>\s*<td>(\d+)<", page.section("hardest"))))
    assert 0 < len(wrong) <= len(hardest)
    assert set(hardest[: len(wrong)]) == wrong
    command = html.unescape(re.search("<pre>(.*)</pre>", page.source)[1])
    again = run(shlex.join(shlex.split(command)[5:]))
    assert again.predictions.equals(said)


def test_the_heat_map_has_a_cell_for_each_point_in_each_of_its_three_parts(run):
    result = run("dataset=wine evaluation=none")
    page = Page(result.folder)
    styles = [each["class"] for each in page.all("rect")]
    assert (styles.count("cell"), styles.count("winner")) == (len(result.trials), 3)
    assert styles.count("cell other") == 2 * len(result.trials)


def test_users_text_stays_text(command, tmp_path):
    random, codes = np.random.default_rng(0), np.arange(90) % 3
    columns = {HOSTILE[0]: codes + random.normal(0, 0.01, 90), HOSTILE[1]: random.normal(size=90)}
    table = pd.DataFrame(columns).assign(**{HOSTILE[2]: np.array(HOSTILE)[codes]})
    table.to_csv("<b>.csv", index=False)
    status, out, errors = command(
        "'dataset.path=<b>.csv' dataset.header=true tuning=none output=run"
    )
    page = Page(tmp_path / "run")
    assert status == 0
    assert HOSTILE[0] in out
    assert HOSTILE[0] in errors
    assert not re.search("[\x1b\u202e]", out + errors + page.source)
    assert not page.all("script")
    assert len(page.all("img")) == 1
    assert all(label in html.unescape(page.section("confusion")) for label in HOSTILE[:2])
    names = pd.read_json(tmp_path / "run" / "result.json", typ="series")["metrics"]
    assert all(re.fullmatch("[A-Za-z0-9_]+", name) for name in names)


def test_many_classes_get_lists_in_place_of_a_matrix(command, tmp_path):
    codes, random = np.arange(400) % 50, np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 3)) + codes[:, None]).add_prefix("x")
    table.assign(y=[f"kind {code}" for code in codes]).to_csv("many.csv", index=False)
    _, out, _ = command("dataset.path=many.csv tuning=none evaluation=holdout output=run")
    assert "The 12 hardest of 50 classes" in out
    assert "The commonest mistakes" in Page(tmp_path / "run").section("confusion")


def test_the_report_needs_no_matplotlib():
    code = "import sys, svmlab.report.files; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(-1e150, 1e150), min_size=1, max_size=5), st.booleans())
def test_a_plot_holds_any_values_within_its_frame(values, may_log):
    scale = Scale.over("", values, may_log)
    plot = Plot("", scale, scale)
    plot.line("line", values, values)
    points = np.array([pair.split(",") for pair in plot.marks[-1].attributes["points"].split()])
    assert len(points) == len(values)
    assert (points.astype(float) >= 0).all()
    assert (points.astype(float) <= [plot.width, plot.height]).all()
    assert 1 <= len(scale.ticks()) <= 7
