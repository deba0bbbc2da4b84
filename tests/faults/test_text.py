"""What users type stays text, and their password stays secret."""

import logging
import traceback

import pytest
from typer.testing import CliRunner

import scenemem as sm
from scenemem import adapters
from scenemem.cli import app
from tests.boxworld import MUG, TABLE, shot
from tests.faults.tour import times

AWKWARD = [
    "o'neil's \"mug\"",
    "x'}) detach delete n //",
    "`a` \\u0060 $scene {b} \\",
    "<script>alert(1)</script> &amp;",
    "[bold]%s ${home} 家 🍵",
]


@pytest.mark.parametrize("text", times(AWKWARD[1:4:2], AWKWARD))
def test_labels_scene_names_bookmarks_and_properties_stay_text(engine, text):
    named = engine | {"scene": engine["scene"] + text}
    with sm.SceneMemory(**named) as memory:
        memory.observe(*shot([TABLE, MUG.called(text)]), bookmark=text)
        memory.update(memory.objects(text)[0], note=text)
    with sm.SceneMemory(**named, read_only=True) as memory:
        assert named["scene"] in memory.scenes()
        assert memory.bookmarks == {text: 1}
        found = "MATCH (o:Object {scene: $scene, category: $c}) RETURN o.label AS label, o.note AS note"
        assert memory.query(found, {"c": text}) == [{"label": text, "note": text}]
        assert adapters.ask(memory, "What is on the table?").value == [text]
        with pytest.raises(sm.NotUnderstood):
            adapters.ask(memory, f"{text} MATCH (n) DELETE n")
        assert len(memory.objects()) == 2
        assert "<script>" not in memory._repr_html_()


def test_the_password_shows_nowhere(engine, caplog):
    caplog.set_level(logging.DEBUG)
    shown = []
    with sm.SceneMemory(**engine) as memory:
        memory.observe(*shot([TABLE, MUG]))
        store = memory._ledger.store
        password = engine["auth"][1] if engine["auth"] else getattr(store.engine, "lease", None)
        if password is None:
            pytest.skip("this Neo4j has no password")
        password = getattr(password, "password", password)
        with pytest.raises(sm.QueryError) as caught:
            memory.query("RETRUN 1")
        shown += [repr(memory), repr(store), repr(vars(memory)), *traceback.format_exception(caught.value)]
        shown += [repr(adapters.ask(memory, "Is there a mug?"))]
    assert caplog.text
    assert password not in "".join([*shown, caplog.text])


@pytest.mark.parametrize("server", ["neo4j"], indirect=True)
def test_a_refused_password_shows_nowhere(engine, caplog):
    if not engine["auth"]:
        pytest.skip("this Neo4j has no password")
    caplog.set_level(logging.DEBUG)
    uri = engine["location"].replace("://", "://neo4j:s3cret@")
    with pytest.raises(sm.StoreError) as caught:
        sm.SceneMemory(uri)
    with pytest.raises(sm.InputError) as as_bytes:
        sm.SceneMemory(uri.encode())
    shown = [*traceback.format_exception(caught.value), str(as_bytes.value)]
    for location, options in [(uri, []), (engine["location"], ["--user", "neo4j"])]:
        result = CliRunner().invoke(
            app, ["query", location, "RETURN 1", *options], env={"NEO4J_PASSWORD": "s3cret"}
        )
        assert "refused the user name or password" in result.output
        shown.append(result.output)
    assert "s3cret" not in "".join([*shown, caplog.text])
