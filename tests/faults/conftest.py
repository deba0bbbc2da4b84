import random

import pytest

from scenemem.fusion import journal
from tests.faults.tour import SEED, Reference


@pytest.fixture
def chance():
    return random.Random(SEED)


@pytest.fixture
def reference(monkeypatch):
    monkeypatch.setattr(journal, "FOLD_EVERY", 7)  # so that faults often strike a fold
    return Reference()
