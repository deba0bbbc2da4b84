"""Graphs out to other tools' files and objects, and in from them."""

from scenemem.formats.files import export_graph, import_graph, read_graph
from scenemem.formats.geometry import to_open3d
from scenemem.formats.imported import Imported
from scenemem.formats.networks import to_networkx, to_pyg

__all__ = ["Imported", "export_graph", "import_graph", "read_graph", "to_networkx", "to_open3d", "to_pyg"]
