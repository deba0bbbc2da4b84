"""The names that the store's statements and its two engines share."""

from functools import lru_cache
from typing import get_args

from scenemem.cypher import statement
from scenemem.model.changes import NodeLabel

# Second labels, which tell our nodes from other people's in a shared database. The constraints are on these.
MARKER = "SceneMem"
SCENE_MARKER = "SceneMemScene"

NODE_LABELS: tuple[NodeLabel, ...] = get_args(NodeLabel)
NAMED_TYPE = "RELATED_TO"  # for all other predicates, which are kept in its `name`
RELATIONSHIP_TYPES = (
    *("SUPPORTS", "SUPPORTED_BY", "STANDING_ON", "SITTING_ON", "LYING_ON", "HAS_ON_TOP", "ABOVE", "BELOW"),
    *("CLOSE_BY", "EMBEDDED_ON", "HANGING_ON", "PASTED_ON", "FIXED_ON", "PART_OF", "CONNECTED_WITH"),
    *("ATTACHED_ON", "INSIDE", NAMED_TYPE),
)
ROOM_LINKS = ("IN_ROOM", "OPENS_TO")
_SCHEMA = (
    *("delta_key", "record_key", "scene_key"),
    *("object_by_id", "object_by_category", "object_by_square", "event_by_category"),
)
NEO4J_SCHEMA = ("node_key", *_SCHEMA)
LOCAL_SCHEMA = ("node_index", *_SCHEMA)

# The local server's users.
READER = "reader"
WRITER = "writer"


@lru_cache(maxsize=512)
def with_names(name: str, **names: str) -> str:
    """A statement with its dynamic labels and types, such as `$($label)`, written out.

    The local engine ignores or refuses dynamic names in patterns, and Neo4j plans fixed ones better.
    """
    text = statement(name)
    for parameter, value in names.items():
        # Neo4j reads the escape \u0060 as a backtick, even between backticks.
        quoted = value.replace("\\u0060", "`").replace("`", "``")
        text = text.replace(f"$(${parameter})", f"`{quoted}`")
    return text
