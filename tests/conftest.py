import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("SCENEMEM_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SCENEMEM_DATA does not name the folder of public test data")
    return Path(folder)
