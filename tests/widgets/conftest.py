import pytest

import splinewidgets as sw


@pytest.fixture
def explore():
    """`sw.explore`, with every explorer closed when the test ends."""
    opened = []

    def open_explorer(value, **options):
        opened.append(sw.explore(value, **options))
        return opened[-1]

    yield open_explorer
    for explorer in opened:
        explorer.close()
