from scenemem.viewer import cards
from scenemem.viewer.answers import reply
from tests.boxworld import one


def test_questions_nodes_paths_and_id_columns_light_up_their_objects(reader):
    mug, table = one(reader, "mug").id, one(reader, "dining table").id
    expected = {
        "What is on the table?": {mug},
        "match (o:Object {category: 'mug'}) return o": {mug},
        "MATCH (o:Object {category: 'mug'}) RETURN o.id": {mug},
        "MATCH (o:Object {category: 'mug'}) RETURN collect(o.id) AS ids": {mug},
        "MATCH p = (:Object {category: 'mug'})-[:STANDING_ON]->(:Object) RETURN p": {mug, table},
        "MATCH (o:Object) RETURN count(*) AS n": set(),
        " ": set(),
    }
    replies = {typed: reply(reader, typed) for typed in expected}
    assert not [each for each in replies.values() if each.failed]
    assert {typed: each.ids for typed, each in replies.items()} == expected


def test_writes_and_mistakes_are_explained_even_on_a_writable_memory(writer):
    before = writer.snapshot()
    for typed in ("MATCH (o:Object) DETACH DELETE o", "CREATE (:Object)", "MATCH (o RETURN", "Sing a song"):
        answer = reply(writer, typed)
        assert answer.failed and answer.text
    assert writer.snapshot() == before


def test_every_stored_text_is_escaped(writer):
    odd = writer.add("<u>jar</u>", (0, 0, 2), (1, 1, 1), note="<u>{1 + 1}</u>", tags=["<u>"])
    writer.update(odd, category="<u>pot</u>")
    card = cards.object_card(
        writer.get(odd), writer.relations(), writer.events(), {one(writer, "mug").id: "<u>"}
    )
    rows = cards.reply_card(reply(writer, "MATCH (o:Object) RETURN o, o.note"), "<u>")
    for html in (card, rows):
        assert "<u>" not in html and "&lt;u&gt;{1 + 1}" in html
