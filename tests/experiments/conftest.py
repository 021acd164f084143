import pytest

from app.conftest import public_data, run, store, work_in_scratch  # noqa: F401
from svmlab.analysis.style import panels, rendered, shared_legend


@pytest.fixture
def drawn():
    """The panel on which a function has drawn, once it has been rendered."""

    def call(draw):
        kept = []

        @rendered
        def figure():
            whole, [axes] = panels(1, 1)
            draw(axes)
            shared_legend(whole, [axes])
            kept.append(axes)
            return whole

        figure()
        return kept[0]

    return call
