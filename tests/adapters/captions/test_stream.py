import numpy as np
import pytest

import scenemem as sm
from scenemem.adapters import CaptionStream, caption
from scenemem.adapters.captions.claims import aligned
from scenemem.adapters.captions.scene import Scene
from scenemem.model.changes import ChangeSet
from tests.adapters.captions.graphs import row
from tests.adapters.captions.test_caption import BEDROOM
from tests.boxworld import eventful

K = np.array([[30.0, 0, 16], [0, 30, 12], [0, 0, 1]])
FRAME = sm.Frame(depth=np.ones((24, 32)), intrinsics=K, pose=np.eye(4), color=np.zeros((24, 32, 3), np.uint8))
SCENE = Scene(
    [
        row(1, "sofa", edges=[["CLOSE_BY", 2]]),
        row(2, "dining table", edges=[["CLOSE_BY", 1], ["SUPPORTED_BY", 9]]),
        row(3, "mug", edges=[["STANDING_ON", 2]]),
        row(4, "mug", edges=[["STANDING_ON", 2]]),
        row(5, "painting"),
        row(6, "laptop"),
        row(9, "floor", label="Structure"),
    ]
)


@pytest.fixture
def memory(local_server, request):
    with sm.SceneMemory(**local_server, scene=request.node.name) as memory:
        yield memory
        memory.clear()


def showing(*things):
    return ChangeSet(0, object_ids=(*(thing.id for thing in things), None))


@pytest.mark.parametrize(
    ("sentence", "ids"),
    [
        ("a living room with a large white couch and a painting", [1, 5]),
        ("two mugs sitting on top of a wooden table", [3, 4, 2]),
        ("A mug on a dining table, in the corner of a room.", [3, 2]),
        ("a table with mugs on it next to a sofa", [2, 3, 4, 1]),
        ("a table on the floor", [2]),
        ("a cat sleeping on a couch", []),
        ("a sofa and a quokka", []),
        ("a laptop and a table", []),  # in the graph, but not in view
        ("three mugs on a table", []),
        ("a mug on a sofa", []),
        ("a mug under a table", []),
        ("a table with no mugs", []),
        ("a bathroom with a sofa", []),
        ("", []),
    ],
)
def test_a_sentence_stands_only_if_the_graph_bears_it_out(sentence, ids):
    in_view = [thing for thing in SCENE.objects if thing.category != "laptop"]
    assert [thing.id for thing in aligned(sentence, SCENE, in_view, {"living room"})] == ids


def test_sentences_are_kept_joined_and_completed(memory):
    bed, left, right, _, _, clock, lamp = (memory.add(*thing) for thing in BEDROOM)
    script = iter(["a clock on a table", "a dog on a bed", "a lamp"])
    stream = CaptionStream(memory, lambda image: next(script))
    views = [showing(clock, left), showing(clock), showing(bed, left), showing(lamp, right)]
    assert [stream.add(FRAME, view) for view in views] == [True, False, True, True]
    assert stream.so_far() == (
        "This is a bedroom. A clock on a table. Next to the side table is a bed. "
        "There is another side table close to it. On that side table is a desk lamp. A lamp."
    )
    assert stream.finish() == stream.so_far() + " Two pillows lie on the bed."
    memory.forget(clock)
    assert "clock" not in stream.finish()


def test_a_walk_to_and_fro_in_a_house_gives_each_room_one_paragraph(memory):
    bed, desk, toilet, sink = things = [memory.add(name) for name in ("bed", "desk", "toilet", "sink")]
    rooms = """UNWIND $rows AS row CREATE (r:SceneMem:Room {scene: $scene, id: row.id, category: row.kind})
    WITH r, row MATCH (o:Object {scene: $scene}) WHERE o.id IN row.holds CREATE (o)-[:IN_ROOM]->(r)"""
    ids = [thing.id for thing in things]
    rows = [
        {"id": 1000, "kind": "bedroom", "holds": ids[:2]},
        {"id": 1001, "kind": "bathroom", "holds": ids[2:]},
    ]
    memory.query(rooms, {"rows": rows}, write=True)
    script = iter(["a large bed", "a white toilet", "a desk", "a bedroom with a desk and a sink"])
    stream = CaptionStream(memory, lambda image: next(script))
    for view in (showing(bed), showing(toilet), showing(desk), showing(desk, sink)):
        stream.add(FRAME, view)
    assert stream.finish().split("\n\n") == [
        "There are two rooms: a bedroom and a bathroom.",
        "First comes the bedroom. A large bed. A desk.",
        "Next comes the bathroom. A white toilet. The room also has a sink.",
    ]


def test_without_a_captioner_it_grows_into_the_caption(memory):
    stream = CaptionStream(memory)
    assert stream.so_far() == "Nothing has been seen yet."
    told = []
    for frame, detections in eventful():
        if stream.add(frame, memory.observe(frame, detections)):
            told.append(stream.so_far())
    assert "stool" in "".join(told) and "stool" not in stream.finish()
    assert stream.finish() == caption(memory)


def test_bad_captioners_and_frames_say_why(memory, tmp_path):
    view = showing(memory.add("mug"))
    with pytest.raises(sm.InputError, match="callable"):
        CaptionStream(memory, 3)
    with pytest.raises(sm.InputError, match="must return text"):
        CaptionStream(memory, lambda image: None).add(FRAME, view)
    with pytest.raises(sm.InputError, match="color"):
        CaptionStream(memory, str).add(sm.Frame(depth=FRAME.depth, intrinsics=K, pose=np.eye(4)), view)
    with pytest.raises(sm.InputError, match="ChangeSet"):
        CaptionStream(memory).add(FRAME, None)


def test_a_transformers_model_from_a_folder(memory, tmp_path):
    """A real BLIP, tiny and random, but for a bias that makes it say "mug"."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "mug"]
    small = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    text = {"vocab_size": len(words), "bos_token_id": 2, "sep_token_id": 3, "eos_token_id": 3}
    torch.manual_seed(0)
    model = transformers.BlipForConditionalGeneration(
        transformers.BlipConfig(text_config=small | text, vision_config=small | {"image_size": 32})
    )
    model.text_decoder.cls.predictions.decoder.bias.data[-1] = 100
    model.save_pretrained(tmp_path)
    transformers.BlipImageProcessor(size={"height": 32, "width": 32}).save_pretrained(tmp_path)
    transformers.BertTokenizer(vocab={word: id for id, word in enumerate(words)}).save_pretrained(tmp_path)

    stream = CaptionStream(memory, tmp_path)
    stream.add(FRAME, showing(memory.add("mug")))
    assert set(stream.key_frames[0].said.split()) == {"mug"}
    assert "Mug mug" in stream.finish()
