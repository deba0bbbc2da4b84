"""Start `scenemem mcp` and call a tool, as an MCP host does. Needs the `mcp` extra."""

import asyncio
import sys
import tempfile

import scenemem as sm
from scenemem.model.errors import require

mcp = require("mcp", "mcp")


async def main(folder: str) -> None:
    server = mcp.StdioServerParameters(command=sys.executable, args=["-m", "scenemem", "mcp", folder])
    async with mcp.Client(server) as client:
        print("tools:", ", ".join(tool.name for tool in (await client.list_tools()).tools))
        result = await client.call_tool("where", {"category": "mug"})
        print(result.structured_content["text"])


with tempfile.TemporaryDirectory() as folder, sm.SceneMemory(folder) as memory:
    memory.add("table", center=(0, 0, 0.35), size=(1.2, 0.8, 0.7))
    memory.add("mug", center=(0.2, 0, 0.75), size=(0.1, 0.1, 0.1))
    asyncio.run(main(folder))
