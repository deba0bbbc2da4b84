from contextlib import ExitStack, closing

import pytest

from scenemem.store.bolt import open_store


@pytest.fixture
def opened():
    """`open_store`, closing what it opened after the test."""
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(closing(open_store(*args, **options)))


@pytest.fixture
def store(engine, opened):
    return opened(**engine)
