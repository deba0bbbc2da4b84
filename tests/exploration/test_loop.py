import math

import pytest

import scenemem as sm
from scenemem.exploration import PlannerSettings, explore
from scenemem.sim.actions import AHEAD, AgentPose
from tests.exploration.rooms import room_of, thing, two_rooms

START = AgentPose(1.75, 0.75, math.pi)


class Blindfolded:
    """An environment with nothing but `reset` and `step`, so no truth."""

    def __init__(self, env):
        self.reset, self.step = env.reset, env.step


@pytest.mark.parametrize("policy", ["default", "frontier"])
def test_it_finds_what_is_round_a_corner_without_the_truth(memory, environment, policy):
    done = explore(memory, Blindfolded(environment(two_rooms())), policy, start=START, steps=60)
    assert {"sofa", "dining table"} <= {each.category for each in memory.objects()}
    assert memory.objects("mug") or policy == "frontier"
    assert done.length >= 2
    assert memory.revision == done.steps + 1


def test_a_search_ends_when_it_is_seen_and_at_once_if_it_is_known(memory, environment):
    env = environment(two_rooms())
    done = explore(memory, env, find="Mug", start=START)
    assert (done.ending, [each.category for each in done.found]) == ("found", ["mug"])
    assert done.found[0].last_seen == done.last.frame.timestamp
    assert explore(memory, env, find="mug", start=done.last).steps == 0


@pytest.mark.parametrize("policy", ["default", "frontier"])
def test_an_empty_room_ends_with_a_stop(memory, environment, policy):
    done = explore(memory, environment(room_of(size=(2.5, 2.5))), policy, find="mug")
    assert (done.ending, done.found, memory.objects()) == ("stopped", (), [])


def test_frontier_search_walks_on_once_the_floor_of_a_furnished_room_is_mapped(environment):
    def walk(room):
        with sm.SceneMemory(":memory:") as memory:
            return explore(memory, environment(room), "frontier", steps=25, start=AgentPose(2.0, 1.5))

    empty, furnished = walk(room_of()), walk(room_of(thing("painting", 0.02, 1.5, (0.04, 0.6, 0.6), 0.8)))
    assert (empty.ending, furnished.ending) == ("stopped", "out of steps")
    assert furnished.length > empty.length + 2


@pytest.mark.parametrize("policy", ["default", "frontier"])
def test_a_boxed_in_agent_tries_no_step_twice_and_stops(memory, environment, policy):
    """The floor looks free, as behind glass."""
    done = explore(memory, environment(room_of(reachable=((2.0, 1.5),))), policy)
    assert (done.ending, done.length) == ("stopped", 0)
    assert (policy == "default") <= done.blocked <= 8


def test_a_level_camera_is_tilted_first(memory, environment):
    done = explore(memory, environment(two_rooms()), start=START._replace(pitch=0.0), steps=2)
    assert [round(math.degrees(pose.pitch)) for pose in done.poses] == [0, 30, 30]


def test_own_policies_limits_and_callbacks(memory, environment):
    taken = []
    env = environment(room_of(), max_steps=5)
    done = explore(
        memory, env, lambda *_: AHEAD, start=AgentPose(3.0, 1.0), on_step=lambda n, _: taken.append(n)
    )
    assert (done.ending, done.steps, done.blocked, done.length) == ("out of steps", 5, 2, 0.75)
    assert taken == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("policy", ["default", "random"])
def test_a_seed_gives_one_walk(environment, policy):
    def walk(seed):
        with sm.SceneMemory(":memory:") as memory:
            return explore(
                memory, environment(two_rooms(), noise="standard"), policy, steps=5, seed=seed
            ).poses

    assert walk(1) == walk(1) != walk(2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "expert"}, "choose from default, learned"),
        ({"policy": 3}, "a policy is a name"),
        ({"steps": -1}, "steps must be"),
        ({"steps": 2.5}, "steps must be"),
        ({"find": " "}, "empty"),
        ({"settings": {}}, "PlannerSettings"),
        ({"start": AgentPose(9, 9)}, "cannot start"),
    ],
)
def test_bad_arguments_change_nothing(memory, environment, options, message):
    with pytest.raises(sm.InputError, match=message):
        explore(memory, environment(room_of()), **options)
    assert memory.revision == 0


@pytest.mark.parametrize("field", [{"radius": -1}, {"patience": 1}, {"tops": math.nan}, {"height": "tall"}])
def test_bad_settings_are_named(field):
    with pytest.raises(sm.InputError, match=next(iter(field))):
        PlannerSettings(**field)
