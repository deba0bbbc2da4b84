"""ALFRED's seven tasks, and the classes that can fill their arguments."""

from typing import NamedTuple

from scenemem.adapters.questions.words import items

PLACE = "pick_and_place_simple"
PLACE_TWO = "pick_two_obj_and_place"
STACK = "pick_and_place_with_movable_recep"
CLEAN = "pick_clean_then_place_in_recep"
HEAT = "pick_heat_then_place_in_recep"
COOL = "pick_cool_then_place_in_recep"
LOOK = "look_at_obj_in_light"


class Arguments(NamedTuple):
    """What a command asks for, in ALFRED's classes as lower-case words."""

    task_type: str
    target: str
    receptacle: str | None = None
    container: str | None = None
    toggle: str | None = None
    sliced: bool = False


TASKS = (PLACE, PLACE_TWO, STACK, CLEAN, HEAT, COOL, LOOK)
TARGETS = tuple(
    items("""alarm clock, apple, baseball bat, basket ball, book, bowl, box, bread, butter knife, candle, cd,
    cell phone, cloth, credit card, cup, dish sponge, egg, fork, glassbottle, hand towel, kettle, key chain,
    knife, ladle, laptop, lettuce, mug, newspaper, pan, pen, pencil, pepper shaker, pillow, plate, plunger,
    pot, potato, remote control, salt shaker, soap bar, soap bottle, spatula, spoon, spray bottle, statue,
    tennis racket, tissue box, toilet paper, tomato, vase, watch, watering can, wine bottle""")
)
RECEPTACLES = tuple(
    items("""arm chair, bathtub basin, bed, cabinet, cart, coffee machine, coffee table, counter top, desk,
    dining table, drawer, dresser, fridge, garbage can, microwave, ottoman, safe, shelf, side table,
    sink basin, sofa, stove burner, toilet, toilet paper hanger""")
)
CONTAINERS = ("bowl", "box", "cup", "mug", "pan", "plate", "pot")
LAMPS = ("desk lamp", "floor lamp")
SLICEABLE = ("apple", "bread", "lettuce", "potato", "tomato")
CLASSES = tuple(sorted({*TARGETS, *RECEPTACLES, *LAMPS}))

# The values of each field of `Arguments`.
VALUES = (TASKS, TARGETS, (None, *RECEPTACLES), (None, *CONTAINERS), (None, *LAMPS), (False, True))
