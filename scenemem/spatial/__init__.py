"""Space: what is free and what is solid, 2D maps, paths and rooms."""

from scenemem.spatial.grid import FREE, OCCUPIED, UNKNOWN, Grid
from scenemem.spatial.maps import Maps
from scenemem.spatial.paths import Path
from scenemem.spatial.rooms import Room

__all__ = ["FREE", "OCCUPIED", "UNKNOWN", "Grid", "Maps", "Path", "Room"]
