"""A shape for each category, drawn from (0, 0, 0) to the thing's size with its front at the far x."""

from collections.abc import Callable
from typing import NamedTuple

from scenemem.model.box import Vector
from scenemem.sim.solids import Block, Part, cut, turned

PANEL = 0.015  # metres: boards, doors and the walls of containers
SKIN = 0.001  # metres: the least that stays under a thing which lies at the very bottom of another


class Site(NamedTuple):
    """What a shape must know of its thing, on the shape's own axes."""

    size: Vector
    is_open: bool = False
    surface: float | None = None  # the height at which things lie
    fittings: tuple[Block, ...] = ()  # drawers, shelves and basins within its box

    @property
    def whole(self) -> Block:
        return Block((0.0, 0.0, 0.0), self.size)

    def share(self, x: tuple = (0, 1), y: tuple = (0, 1), z: tuple = (0, 1), tint: float = 1.0) -> Block:
        """A block between shares of the size."""
        d, w, h = self.size
        return Block((x[0] * d, y[0] * w, z[0] * h), (x[1] * d, y[1] * w, z[1] * h), tint)

    def lengthwise(self, along: tuple, across: tuple = (0, 1), z: tuple = (0, 1), tint: float = 1.0) -> Block:
        """The same, along and across the longer level side."""
        x, y = (along, across) if self.size[0] >= self.size[1] else (across, along)
        return self.share(x, y, z, tint)

    def level(self, usual: float) -> float:
        return min(max(usual if self.surface is None else self.surface, SKIN), self.size[2])


Shape = Callable[[Site], list[Part]]


def solid(site: Site) -> list[Part]:
    return [site.whole]


def _legs(site: Site, height: float, thickness: float) -> list[Part]:
    d, w, _ = site.size
    t = min(thickness, d / 4, w / 4)
    return [Block((x, y, 0), (x + t, y + t, height), 0.8) for x in (0, d - t) for y in (0, w - t)]


def _back(site: Site, bottom: float, thickness: float, tint: float = 0.9) -> list[Part]:
    d, w, h = site.size
    return [Block((0, 0, bottom), (min(thickness, d / 3), w, h), tint)] if h > bottom else []


def table(site: Site) -> list[Part]:
    top = site.level(site.size[2])
    under = top - min(0.04, top / 4)
    frame = site.whole.spanning(2, 0, top)
    casings = [f.grown(PANEL, PANEL, PANEL).within(frame) for f in site.fittings if f.overlaps(frame)]
    return [frame.spanning(2, under, top), *_legs(site, under, 0.05), *casings, *_back(site, top, PANEL)]


def chest(site: Site) -> list[Part]:
    top = site.level(site.size[2])
    return [site.whole.spanning(2, 0, top), *_back(site, top, PANEL)]


def chair(site: Site) -> list[Part]:
    seat = site.level(min(0.46, 0.55 * site.size[2]))
    under = max(seat - 0.05, 0)
    return [site.whole.spanning(2, under, seat), *_legs(site, under, 0.04), *_back(site, seat, 0.05)]


def sofa(site: Site) -> list[Part]:
    d, w, h = site.size
    seat = site.level(min(0.45, 0.5 * h))
    arm, elbow = min(0.18, w / 6), seat + (h - seat) * 0.45
    arms = [Block((0, y, seat), (d, y + arm, elbow), 0.9) for y in (0, w - arm)]
    return [site.whole.spanning(2, 0, seat), *arms, *_back(site, seat, 0.22)]


def bed(site: Site) -> list[Part]:
    top = site.level(min(0.6, site.size[2]))
    frame, mattress = site.whole.spanning(2, 0.3 * top, 0.6 * top), site.whole.spanning(2, 0.6 * top, top)
    return [frame._replace(tint=0.7), mattress, *_legs(site, 0.3 * top, 0.08), *_back(site, top, 0.06, 0.7)]


def _cavity(site: Site) -> Block:
    d, w, h = site.size
    wall = min(PANEL, d / 8, w / 8, h / 4)
    return site.whole.grown(-wall, -wall, -wall).spanning(2, min(site.level(wall), h / 2), h - wall)


def tray(site: Site) -> list[Part]:
    cavity = _cavity(site)
    return cut([site.whole], [cavity.spanning(2, cavity.low[2], site.size[2])])


def carton(site: Site) -> list[Part]:
    return tray(site) if site.is_open else cut([site.whole], [_cavity(site)])


def _handle(site: Site, y: tuple, z: tuple) -> tuple[Site, Block]:
    """The site less the depth of a handle, and the handle."""
    d, w, h = site.size
    body = d - min(0.012, d / 10)
    return site._replace(size=(body, w, h)), site.share(y=y, z=z, tint=0.45).spanning(0, body, d)


def cupboard(site: Site) -> list[Part]:
    """Hollow, with a door that swings out by a right angle; two of them if it is wide and low."""
    body, handle = _handle(site, (0.86, 0.9), (0.35, 0.65))
    cavity = _cavity(body._replace(surface=min(site.level(PANEL), PANEL)))
    if not site.is_open:
        return [*cut([body.whole], [cavity]), handle]
    d, w, h = body.size
    hinges = (0, w - PANEL) if w > max(0.7, h) else (0,)
    doors = [Block((d, y, 0), (d + w / len(hinges), y + PANEL, h)) for y in hinges]
    return [*cut([body.whole], [cavity.spanning(0, cavity.low[0], d)]), *doors]


def drawer(site: Site) -> list[Part]:
    body, handle = _handle(site, (0.35, 0.65), (0.45, 0.6))
    return [*(tray(body) if site.is_open else carton(body)), handle]


def shelving(site: Site) -> list[Part]:
    d, w, h = site.size
    top = site.level(h) if site.fittings else h
    sides = [Block((0, y, 0), (d, y + PANEL, top)) for y in (0, w - PANEL)]
    levels = [PANEL, top, *(fitting.low[2] for fitting in site.fittings if fitting.low[2] > PANEL)]
    boards = [Block((0, PANEL, z - PANEL), (d, w - PANEL, z)) for z in levels]
    return [*sides, *boards, *_back(site, 0, PANEL, 0.8)]


def shelf(site: Site) -> list[Part]:
    """AI2-THOR's box of a shelf is the space above its board; a thin box is the board itself."""
    h = site.size[2]
    if h > 0.7:
        return shelving(site)
    top = site.level(h if h < 0.06 else PANEL)
    return [site.whole.spanning(2, max(top - 0.06, 0), top), *_back(site, top, 0.005)]


def sink(site: Site) -> list[Part]:
    """A bowl, on a pedestal if it is tall. A basin that is a thing of its own is cut out of it later."""
    d, w, h = site.size
    bowl = min(h, 0.25)
    if len(site.fittings) > 1 or h - bowl < 0.2:
        return solid(site) if site.fittings else tray(site)
    top = site.whole.spanning(2, h - bowl, h)
    hollow = [] if site.fittings else [top.grown(-d / 8, -w / 8, 0).spanning(2, site.level(h - 0.2), h)]
    return [*cut([top], hollow), site.share((0.2, 0.65), (0.3, 0.7)).spanning(2, 0, h - bowl)]


def bathtub(site: Site) -> list[Part]:
    return solid(site) if site.fittings else cut(solid(site), [site.share((0.1, 0.9), (0.1, 0.9), (0.2, 1))])


def toilet(site: Site) -> list[Part]:
    seat = min(0.5, 0.45 / site.size[2])
    profile = [(0, 0), (0.6, 0), (0.6, 0.4), (1, 0.85), (1, 1), (0.75, 1), (0.4, 0.5), (0, 0.5)]
    return [
        site.share((0, 0.3), (0.04, 0.96), (seat, 1)),
        site.share((0.05, 0.4), (0.3, 0.7), (0, seat)),
        turned(site.share((0.28, 1), z=(0, seat)), profile),
    ]


def _vessel(site: Site, bounds: Block, foot: float) -> Part:
    floor = min(site.level(0.08 * site.size[2]) / site.size[2], 0.9)
    inner = 0.92 * (foot + (1 - foot) * floor)
    return turned(bounds, [(0, 0), (foot, 0), (1, 1), (0.92, 1), (inner, floor), (0, floor)])


def vessel(foot: float) -> Shape:
    """Round and open, with a foot of this share of the rim's width."""
    return lambda site: [_vessel(site, site.whole, foot)]


def with_handle(site: Site) -> list[Part]:
    body = max(min(site.size[:2]) / max(site.size[:2]), 0.6)
    handle = [site.lengthwise((body - 0.02, 1), (0.44, 0.56), (0.55, 0.85), 0.7)] if body < 0.95 else []
    return [_vessel(site, site.lengthwise((0, body if handle else 1)), 0.9), *handle]


def lathe(*profile: tuple[float, float]) -> Shape:
    return lambda site: [turned(site.whole, [(0, 0), *profile, (0, 1)])]


def plant(site: Site) -> list[Part]:
    pot = turned(site.share(z=(0, 0.35), tint=0.55), [(0, 0), (0.35, 0), (0.5, 1), (0, 1)])
    return [pot, turned(site.share(z=(0.35, 1)), [(0, 0), (0.3, 0), (1, 0.45), (0.7, 0.8), (0, 1)])]


def utensil(site: Site) -> list[Part]:
    return [site.lengthwise((0, 0.65), (0.3, 0.7), tint=0.8), site.lengthwise((0.65, 1))]


def laptop(site: Site) -> list[Part]:
    base = min(0.02, site.size[2])
    return [site.whole.spanning(2, 0, base), *_back(site, base, 0.012, 0.5)]


def television(site: Site) -> list[Part]:
    thin = min(site.size[:2])
    half = min(0.03 / thin, 0.5)
    screen = site.lengthwise((0, 1), (0.5 - half, 0.5 + half), (0.12, 1), 0.6)
    neck = site.lengthwise((0.45, 0.55), (0.5 - half, 0.5 + half), (0.03, 0.12))
    return [screen, neck, site.lengthwise((0.3, 0.7), z=(0, 0.03))]


def coffee_machine(site: Site) -> list[Part]:
    return cut(solid(site), [site.share((0.5, 1), z=(0.08, 0.65))])


def faucet(site: Site) -> list[Part]:
    foot = site.share((0, 0.3), z=(0, 0.15))
    return [
        foot,
        site.share((0, 0.25), (0.35, 0.65), (0.15, 1)),
        site.share((0.25, 1), (0.35, 0.65), (0.8, 1)),
    ]


def rail(site: Site) -> list[Part]:
    arms = [site.share((0, 0.7), y) for y in ((0, 0.06), (0.94, 1))]
    return [*arms, site.share((0.7, 1), z=(0.2, 0.8))]


def framed(site: Site) -> list[Part]:
    d, w, h = site.size
    edge = min(0.05, w / 8, h / 8)
    face = site.whole.grown(0, -edge, -edge)
    return [*cut([site.share(tint=0.6)], [face]), face.spanning(0, 0, d - min(0.004, d / 2))]


def curtains(site: Site) -> list[Part]:
    """Drawn aside, so that the window shows."""
    drapes = [site.lengthwise(along, z=(0, 0.98)) for along in ((0, 0.15), (0.85, 1))]
    return [*drapes, site.lengthwise((0, 1), (0.3, 0.7), (0.98, 1), 0.6)]


_BALL = lathe((0.5, 0.06), (0.87, 0.25), (1, 0.5), (0.87, 0.75), (0.5, 0.94))
_CATEGORIES: list[tuple[Shape, str]] = [
    (table, "coffee table, desk, dining table, footstool, side table, stool, table"),
    (chest, "dresser, tv stand"),
    (chair, "chair"),
    (sofa, "arm chair, armchair, couch, sofa"),
    (bed, "bed"),
    (tray, "bathtub basin, dog bed, sink basin"),
    (carton, "box, laundry hamper"),
    (cupboard, "cabinet, fridge, microwave, safe, wardrobe"),
    (drawer, "drawer"),
    (shelving, "bookcase, bookshelf, shelving unit"),
    (shelf, "shelf"),
    (sink, "sink"),
    (bathtub, "bathtub"),
    (toilet, "toilet"),
    (vessel(0.55), "bowl"),
    (vessel(0.7), "plate"),
    (vessel(0.85), "cup, garbage can, pot"),
    (with_handle, "mug, pan"),
    (plant, "house plant, plant"),
    (utensil, "butter knife, fork, knife, ladle, spatula, spoon"),
    (laptop, "laptop"),
    (television, "desktop, television"),
    (coffee_machine, "coffee machine"),
    (faucet, "faucet, shower head"),
    (rail, "toilet paper hanger, towel holder"),
    (framed, "mirror, painting, window"),
    (curtains, "curtains"),
    (_BALL, "apple, basket ball, egg, garbage bag, lettuce, potato, tomato"),
    (lathe((0.8, 0), (1, 0.3), (1, 0.6), (0.7, 1)), "bread, kettle, pillow, watering can"),
    (lathe((1, 0), (1, 1)), "candle, cd, paper towel roll, stove burner, stove knob, toilet paper"),
    (lathe((1, 0), (0.9, 0.8), (0.6, 1)), "pepper shaker, salt shaker"),
    (lathe((1, 0), (1, 0.6), (0.35, 0.78), (0.35, 1)), "bottle, soap bottle, spray bottle, wine bottle"),
    (lathe((0.55, 0), (1, 0.35), (0.45, 0.8), (0.6, 1)), "room decor, vase"),
    (lathe((0.9, 0), (1, 0.3), (0.4, 0.62), (0.65, 0.8), (0.4, 1)), "statue, teddy bear"),
    (lathe((1, 0), (0.8, 0.15), (0.2, 0.22), (0.2, 1)), "plunger, scrub brush, vacuum cleaner"),
    (lathe((0.6, 0), (0.6, 0.05), (0.12, 0.07), (0.12, 0.55), (1, 0.55), (0.6, 1)), "desk lamp, lamp"),
    (lathe((0.7, 0), (0.7, 0.02), (0.08, 0.03), (0.08, 0.8), (1, 0.8), (0.65, 1)), "floor lamp"),
]
SHAPES = {category: shape for shape, categories in _CATEGORIES for category in categories.split(", ")}
# Things above the bottom of these lie on a board from side to side.
BOARDED = frozenset(category for category, shape in SHAPES.items() if shape in (cupboard, shelving, shelf))
