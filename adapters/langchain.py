"""A memory for LangChain: tools for an agent, and a graph for `GraphCypherQAChain`."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scenemem.adapters import guard
from scenemem.adapters.tools import Tool, scene_tools
from scenemem.memory import SceneMemory
from scenemem.model.errors import ReadOnlyError, SceneMemoryError, require
from scenemem.relations.vocabulary import FAMILY
from scenemem.store import schema
from scenemem.store.layout import NAMED_TYPE

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

_RELATED = (("Object", "Object"), ("Object", "Structure"), ("Structure", "Object"))
_ROOM_LINKS = (("Object", "IN_ROOM", "Room"), ("Room", "OPENS_TO", "Room"))


def langchain_tools(memory: SceneMemory, limits: guard.Limits = guard.DEFAULT_LIMITS) -> list["BaseTool"]:
    """Tools for `langchain.agents.create_agent`. A refusal goes back to the model, which may try again."""
    return [_structured(tool) for tool in scene_tools(memory, limits).values()]


def _structured(tool: Tool) -> "BaseTool":
    tools = require("langchain_core.tools", "langchain")

    def call(**arguments: Any) -> str:
        try:
            return json.dumps(tool(arguments), ensure_ascii=False)
        except SceneMemoryError as error:
            raise tools.ToolException(str(error)) from error

    return tools.StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.input_schema,
        func=call,
        handle_tool_error=True,
    )


class SceneGraphStore:
    """`langchain_neo4j`'s `GraphStore`, on either engine, with no APOC. Every query passes the guard."""

    def __init__(self, memory: SceneMemory, limits: guard.Limits = guard.DEFAULT_LIMITS) -> None:
        self.memory, self.limits = memory, limits

    @property
    def get_schema(self) -> str:
        return self.memory.schema

    @property
    def get_structured_schema(self) -> dict[str, Any]:
        """The chain prints only names and types into its prompt, so meanings travel in the types."""
        nodes = {label: dict(properties) for label, (_, properties) in schema.NODES.items()}
        for label, (meaning, _) in schema.NODES.items():
            first = next(iter(nodes[label]))
            nodes[label][first] += f" (this node is {meaning})"
        objects = self.memory.objects()
        nodes["Object"]["category"] = f"STRING (one of {schema.quoted(each.category for each in objects)})"
        nodes["Object"] |= {key: "ANY (a user's property)" for each in objects for key in each.properties}
        edges = {
            predicate.upper(): schema.EDGE_PROPERTIES
            | {"family": f"STRING (always '{family}': in (a)-->(b), {schema.FAMILIES[family]})"}
            for predicate, family in FAMILY.items()
        }
        edges[NAMED_TYPE] = schema.EDGE_PROPERTIES | {
            "name": "STRING (a learned model's word for the relation)"
        }
        patterns = [*((start, name, end) for name in edges for start, end in _RELATED), *_ROOM_LINKS]
        return {
            "node_props": {label: _typed(properties) for label, properties in nodes.items()},
            "rel_props": {name: _typed(properties) for name, properties in edges.items()},
            "relationships": [{"start": start, "type": name, "end": end} for start, name, end in patterns],
            "metadata": {"constraint": [], "index": []},
        }

    def query(self, query: str, params: Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
        """Rows past the limits are left out."""
        return guard.run(self.memory, query, params, self.limits).rows

    def refresh_schema(self) -> None:
        """Nothing is cached: the schema is read when it is asked for."""

    def add_graph_documents(self, graph_documents: list[Any], include_source: bool = False) -> None:
        raise ReadOnlyError("this graph is read-only; add objects with memory.add()")


def _typed(properties: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"property": name, "type": kind} for name, kind in properties.items()]
