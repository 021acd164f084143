"""The look that every figure shares. Matplotlib is imported only when one is drawn."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal, ParamSpec

import numpy as np

from svmlab.study.printable import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

P = ParamSpec("P")

# The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442"),
    *("#7b52ab", "#8c6d31", "#7f7f7f"),
)
BLUE, RED, GREEN, PINK, AMBER, SKY = COLOURS[:6]
INK, GREY, FAINT = "#1f2933", "#7b8794", "#e4e7eb"
LONGEST_LABEL = 28

_RC: dict[Any, Any] = {
    # Labels and column names are the user's, and a dollar sign in one is just that.
    "text.parse_math": False,
    "figure.dpi": 110,
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.7,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in
       {"color": GREY, "labelcolor": INK, "labelsize": 8}.items()},
}  # fmt: skip


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def mark(axes: Axes, points: Any, size: float, **look: Any) -> None:
    """A mark at each line of `points`."""
    axes.scatter(points[:, 0], points[:, 1], size, **look)


def short(label: Any) -> str:
    """A user's label, on one line that leaves room for the plot."""
    text = printable(" ".join(str(label).split()))
    return text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL - 1]}…"


def panels(
    rows: int, columns: int, title: str = "", size: tuple[float, float] = (3.3, 2.9)
) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, row by row. `size` is a panel's, in inches."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure((columns * size[0], rows * size[1] + 0.6), layout="constrained")
    FigureCanvasAgg(figure)
    if title:
        figure.suptitle(title, x=0.01, ha="left", fontsize=12, fontweight="bold")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def log_scale(axes: Axes, which: Literal["x", "y", "xy"]) -> None:
    """Matplotlib's own logarithmic labels are mathtext."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        axis.set_major_formatter(lambda value, _: f"{value:g}")
        axis.set_ticks([], minor=True)


def shared_legend(figure: Figure, among: Sequence[Axes]) -> None:
    """One legend under the figure, with each label of these panels once."""
    entries: dict[str, Any] = {}
    for axes in among:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    inches = [0.5 + 0.065 * len(label) for label in entries]
    room = figure.get_figwidth()
    columns = len(inches) if sum(inches) < room else max(1, int(room / max(inches)))
    handles, labels = list(entries.values()), list(entries)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, columnspacing=1.2)


def rendered(draw: Callable[P, Figure]) -> Callable[P, bytes]:
    """Decorator: run a function that makes a figure in this style, and return it as a PNG."""

    @wraps(draw)
    def png(*args: P.args, **kwargs: P.kwargs) -> bytes:
        with _styled():
            figure = draw(*args, **kwargs)
            figure.canvas.draw()
        return _encode([_snapshot(figure)], format="PNG")

    return png


def animated(draw: Callable[P, Iterator[Any]]) -> Callable[P, bytes]:
    """Decorator: a generator yields a figure, then the artists of each frame. Returns a GIF."""

    @wraps(draw)
    def gif(*args: P.args, **kwargs: P.kwargs) -> bytes:
        with _styled():
            steps = draw(*args, **kwargs)
            figure, frames = next(steps), []
            figure.canvas.draw()
            background = figure.canvas.copy_from_bbox(figure.bbox)
            for artists in steps:
                figure.canvas.restore_region(background)
                for artist in artists:
                    figure.draw_artist(artist)
                frames.append(_snapshot(figure))
        milliseconds = [450] * (len(frames) - 1) + [2500]
        return _encode(frames, format="GIF", save_all=True, duration=milliseconds, loop=0)

    return gif


@contextmanager
def _styled() -> Iterator[None]:
    from matplotlib import rcsetup, style

    settings = _RC | {"axes.prop_cycle": rcsetup.cycler(color=COLOURS)}
    with style.context(settings, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _snapshot(figure: Any) -> Any:
    return np.array(figure.canvas.buffer_rgba())[..., :3]


def _encode(frames: Sequence[Any], **options: Any) -> bytes:
    """With a palette a plot looks the same, at a third of the size. All the frames share one."""
    from PIL import Image

    strip = Image.fromarray(np.vstack(frames)).quantize(256, Image.Quantize.MAXCOVERAGE)
    height, width = frames[0].shape[:2]
    first, *others = (
        strip.crop((0, top, width, top + height)) for top in range(0, strip.height, height)
    )
    file = io.BytesIO()
    first.save(file, append_images=others, **options)
    return file.getvalue()
