import numpy as np
import pytest

from scenemem import InputError, SceneMemory, adapters
from tests import boxworld

SMALL = (0.1, 0.1, 0.1)


@pytest.fixture
def memory(engine):
    with SceneMemory(**engine) as memory:
        yield memory


@pytest.fixture
def local(local_server, request):
    with SceneMemory(**local_server, scene=request.node.name[:40]) as memory:
        yield memory
        memory.clear()


def tell(memory, *categories):
    return [memory.add(category) for category in categories]


def subgoals(grounding):
    return [f"{step.action} {step.category}" for step in grounding.plan]


def targets(grounding):
    return [each.id for each in grounding.objects["target"]]


def test_an_inventory_alone_grounds_under_its_own_names_with_no_paths(local):
    remote, couch, *_ = tell(local, "remote", "couch", "refrigerator", "cup", "dining table")
    got = adapters.ground(local, "Put the remote control on the sofa", start=(0, 0))
    assert (got.task_type, got.target, got.receptacle) == ("pick_and_place_simple", "remote", "couch")
    assert (targets(got), got.objects["receptacle"][0].id, got.not_seen) == ([remote.id], couch.id, ())
    assert not any(step.path for step in got.plan)
    got = adapters.ground(local, "Put a mug in the fridge")
    assert (got.target, got.receptacle, got.notes) == (
        "cup",
        "refrigerator",
        ("I took 'mug' to mean the cup",),
    )


@pytest.mark.parametrize(
    ("command", "plan"),
    [
        (
            "Put a clean mug on the desk",
            "go to mug, pick up mug, go to sink, clean sink, go to desk, put desk",
        ),
        (
            "Put a warm slice of bread in the fridge",
            "go to knife, pick up knife, go to bread, slice bread, go to desk, put desk, go to bread, "
            "pick up bread, go to microwave, heat microwave, "
            "go to fridge, open fridge, put fridge, close fridge",
        ),
        (
            "Put a mug with a knife in it on the desk",
            "go to knife, pick up knife, go to mug, put mug, pick up mug, go to desk, put desk",
        ),
        ("Look at a mug under the lamp", "go to mug, pick up mug, go to floor lamp, toggle floor lamp"),
    ],
)
def test_plans(local, command, plan):
    tell(local, "mug", "sink", "desk", "knife", "bread", "microwave", "fridge", "floor lamp")
    got = adapters.ground(local, command)
    assert ", ".join(subgoals(got)) == plan and all(step.object for step in got.plan)


@pytest.mark.parametrize("gap", [0.2, 2.0])
def test_a_slightly_better_fit_in_another_room_is_not_fetched(local, gap):
    local.add("desk", center=(0, 3, 0.35), size=(1, 0.6, 0.7))
    mugs = {}
    for x, apart in ((0, gap), (30, gap - 0.15)):
        local.add("toaster", center=(x, 0, 1), size=SMALL)
        mugs[x] = local.add("mug", center=(x + 0.1 + apart, 0, 1), size=SMALL).id
    for x, mug in mugs.items():
        got = adapters.ground(local, "Put the mug nearest to the toaster on the desk", start=(x, 1))
        assert targets(got) == [mug]


def test_the_words_choose_the_instance_and_else_the_nearest_is_taken(memory):
    memory.add("counter top", center=(0, 0, 0.45), size=(3, 0.6, 0.9))
    memory.add("toaster", center=(1.2, 0, 1), size=(0.3, 0.2, 0.2))
    memory.add("window", center=(6, 0.6, 1.3), size=(1, 0.05, 1))
    west, east = (memory.add("mug", center=(x, 0, 0.95), size=SMALL).id for x in (-1, 0.9))
    near, far = (memory.add("desk", center=(x, 0, 0.35), size=(1, 0.6, 0.7)).id for x in (3, 6))
    on_desk = memory.add("mug", center=(3, 0, 0.75), size=SMALL).id

    def chosen(command, start=(-2, 0), **options):
        got = adapters.ground(memory, command, start=start, **options)
        return targets(got), got.objects["receptacle"][0].id

    assert chosen("Put a mug on the desk") == ([west], near)
    assert chosen("Put a mug on the desk", start=(3, 1)) == ([east], near)  # not the one that is there
    assert chosen("Put the mug next to the toaster on the desk") == ([east], near)
    assert chosen("Put a mug on the desk by the window") == ([west], far)
    assert chosen("Move the mug from the desk to the counter")[0] == [on_desk]
    assert chosen("Put two mugs on the desk") == ([west, east], near)
    steps = [
        "Go to the counter",
        "Pick up the mug by the toaster",
        "Go to the desk",
        "Put the mug on the desk",
    ]
    assert chosen("Put a mug on the desk", steps=steps) == ([east], near)
    assert adapters.ground(memory, "Put the mug next to the kettle on the desk").notes == (
        "I know of no mug near a kettle",
    )


def test_what_is_shut_in_is_opened_first(local):
    local.add("fridge", center=(0, 0, 0.9), size=(0.7, 0.8, 1.8))
    local.add("egg", center=(0, 0, 1), size=(0.05, 0.05, 0.05))
    tell(local, "counter top")
    got = adapters.ground(local, "Put an egg on the counter")
    assert subgoals(got)[:4] == ["go to fridge", "open fridge", "pick up egg", "close fridge"]


def test_what_was_not_seen_is_marked_with_places_to_look(local):
    fridge, _, mug, _ = tell(local, "fridge", "sofa", "mug", "desk")
    got = adapters.ground(local, "Put an egg on the desk")
    (lacking,) = got.not_seen
    assert (got.target, got.objects["target"], got.plan[1].object) == ("egg", (), None)
    assert (lacking.role, lacking.likely, lacking.places[0].id) == ("target", ("fridge",), fridge.id)
    got = adapters.ground(local, "Put two mugs on the desk")
    assert (targets(got), [each.category for each in got.not_seen]) == ([mug.id], ["mug"])


def test_an_empty_memory_has_seen_nothing(memory):
    got = adapters.ground(memory, "Put a chilled apple on the counter")
    assert [each.category for each in got.not_seen] == ["apple", "fridge", "counter top"]
    assert got.not_seen[0].likely and not any(step.object for step in got.plan)


def test_each_path_starts_where_the_last_ended(local):
    desk = boxworld.Block("desk", (2.2, 0, 0.35), (0.6, 1.0, 0.7))
    for degrees in range(0, 360, 40):
        camera = boxworld.around(degrees, target=(1, 0, 0.3), distance=2.8)
        local.observe(*boxworld.shot([boxworld.TABLE, boxworld.MUG, desk], camera))
    got = adapters.ground(local, "Put the mug on the desk")
    first, second = (step.path for step in got.plan if step.action == "go to")
    assert np.allclose(first.points[0], camera[:2, 3]) and np.allclose(first.points[-1], second.points[0])
    assert np.linalg.norm(second.points[-1] - desk.center[:2]) < 1.6
    camera = boxworld.around(120, target=(1, 0, 0.3), distance=2.8)
    local.observe(*boxworld.shot([boxworld.TABLE, boxworld.MUG, desk], camera))
    later = adapters.ground(local, "Put the mug on the desk").plan[0].path
    assert np.allclose(later.points[0], camera[:2, 3])  # not the maps that were kept


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        (None, {}, "must be text"),
        ("put " * 200, {}, "500 characters"),
        ("Put a mug on the desk", {"steps": "Go left"}, "list of sentences"),
        ("Put a mug on the desk", {"steps": [3]}, "a step must be text"),
        ("Put a mug on the desk", {"steps": ["Go"] * 31}, "30 steps"),
        ("Put a mug on the desk", {"start": (0, float("nan"))}, "start must be"),
        ("Put a mug on the desk", {"start": "here"}, "start must be"),
    ],
)
def test_bad_arguments_name_their_cause(command, options, cause):
    with SceneMemory(":memory:") as memory, pytest.raises(InputError, match=cause):
        adapters.ground(memory, command, **options)


def test_a_name_in_the_plural_is_no_guess(local):
    notes = adapters.ground(local, "Examine the keys by the lamp").notes
    assert not [note for note in notes if "guess" in note]
