import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import scenemem as sm
from scenemem.drawing.style import color_of, tint
from scenemem.viewer.picture import save
from tests.boxworld import MUG, TABLE, walk


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture
def memory():
    with sm.SceneMemory(":memory:") as memory:
        yield memory


def test_both_formats_show_the_plan_and_the_graph(memory, tmp_path):
    walk(memory, [TABLE, MUG])
    save(memory, tmp_path / "a.svg")
    save(memory, tmp_path / "a.PNG")
    written = texts((tmp_path / "a.svg").read_bytes())
    assert (written.count("mug"), written.count("dining table"), written.count("standing_on")) == (2, 2, 1)
    pixels = np.asarray(Image.open(tmp_path / "a.PNG"))
    columns = (pixels == tint(color_of("dining table"), 0.22)).all(axis=2).any(axis=0)
    assert columns[: len(columns) // 2].sum() > 100


def test_an_empty_memory_has_a_picture(memory, tmp_path):
    save(memory, tmp_path / "a.png")
    save(memory, tmp_path / "a.svg")
    assert "0 objects, 0 relations, 0 rooms" in texts((tmp_path / "a.svg").read_bytes())


def test_names_stay_text_in_a_picture_and_a_notebook(tmp_path):
    with sm.SceneMemory(":memory:", scene="<i>home") as memory:
        names = [
            memory.add(name, (0, 0, 0), (1, 1, 1)).category for name in ("<b>tom & jo</b>", "杯子", "café")
        ]
        memory.add("keys")
        save(memory, tmp_path / "a.png")
        html = memory._repr_html_()
    assert "<i>" not in html and "<b>tom" not in html and "4 objects" in html
    assert {*names, "keys"} <= set(texts(base64.b64decode(re.search('base64,(.*?)"', html)[1])))
    assert memory._repr_html_() is None


@pytest.mark.parametrize(("name", "why"), [("a.pdf", ".png or .svg"), ("nowhere/a.svg", "cannot write")])
def test_a_bad_path_is_explained(memory, tmp_path, name, why):
    with pytest.raises(sm.InputError, match=why):
        save(memory, tmp_path / name)
    assert not list(tmp_path.iterdir())
