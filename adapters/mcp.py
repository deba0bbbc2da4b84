"""A memory as a Model Context Protocol server."""

import asyncio
import json
from typing import TYPE_CHECKING, Any

from scenemem.adapters import guard
from scenemem.adapters.tools import scene_tools
from scenemem.memory import SceneMemory
from scenemem.model.errors import InputError, SceneMemoryError, require

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server

_INSTRUCTIONS = (
    "A robot's memory of a 3D scene. It knows only what the robot has seen. Call describe for an overview. "
    "When a result has certain=false, pass its doubt on to the user."
)


def mcp_server(memory: SceneMemory, limits: guard.Limits = guard.DEFAULT_LIMITS) -> "Server[Any]":
    """The tools as a server of the official SDK, for any of its transports."""
    types = require("mcp.types", "mcp")
    tools = scene_tools(memory, limits)
    hints = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)

    async def list_tools(_context: Any, _request: Any) -> Any:
        current = await asyncio.to_thread(scene_tools, memory, limits)  # the schema names today's categories
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=t.name, description=t.description, input_schema=t.input_schema, annotations=hints
                )
                for t in current.values()
            ]
        )

    async def call_tool(_context: Any, request: Any) -> Any:
        try:
            if request.name not in tools:
                raise InputError(f"unknown tool {request.name!r}; choose from {', '.join(tools)}")
            result = await asyncio.to_thread(tools[request.name], request.arguments)
        except SceneMemoryError as error:
            return types.CallToolResult(
                content=[types.TextContent(type="text", text=str(error))], is_error=True
            )
        text = types.TextContent(type="text", text=json.dumps(result, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=result)

    return require("mcp.server.lowlevel", "mcp").Server(
        "scenemem", instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve(memory: SceneMemory, limits: guard.Limits = guard.DEFAULT_LIMITS) -> None:
    """Serve over standard input and output, until the client closes them."""
    server = mcp_server(memory, limits)

    async def run() -> None:
        async with require("mcp.server.stdio", "mcp").stdio_server() as streams:
            await server.run(streams[0], streams[1], server.create_initialization_options())

    asyncio.run(run())
