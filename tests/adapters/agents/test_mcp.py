import asyncio
import json
import subprocess
import sys

import pytest

import scenemem as sm

mcp = pytest.importorskip("mcp")

COMMAND = ["-m", "scenemem", "mcp"]


def test_the_official_client_uses_the_tools_over_stdio(engine):
    user, password = engine["auth"] or (None, None)
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=[*COMMAND, engine["location"], "--scene", engine["scene"], *(["--user", user] if user else [])],
        env={"NEO4J_PASSWORD": password or ""},
    )

    async def talk(memory):
        async with mcp.Client(server) as client:
            tools = (await client.list_tools()).tools
            assert len(tools) == 8 and all(tool.annotations.read_only_hint for tool in tools)
            for name, arguments in [("cypher", {"query": "CREATE (n)"}), ("where", {}), ("absent", {})]:
                assert (await client.call_tool(name, arguments)).is_error
            assert (await client.call_tool("count", {"category": "mug"})).structured_content["count"] == 1
            memory.add("mug", (1, 0, 1))  # the robot goes on working
            result = await client.call_tool("cypher", {"query": "MATCH (o:Object) RETURN count(o) AS n"})
            assert json.loads(result.content[0].text)["rows"] == [{"n": 2}]

    with sm.SceneMemory(**engine) as memory:
        memory.add("mug", (0, 0, 1))
        asyncio.run(talk(memory))


def test_stdout_holds_only_the_protocol_and_the_server_ends_with_its_input(local_server):
    with sm.SceneMemory(**local_server, scene="served") as memory:
        memory.add("mug")
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "0"},
    }
    command = [sys.executable, *COMMAND, local_server["location"], "--scene", "served"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            file=server.stdin,
            flush=True,
        )
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "scenemem"
        assert server.communicate(timeout=60)[0] == ""
    assert server.returncode == 0


def test_a_missing_memory_is_not_created(tmp_path):
    done = subprocess.run(
        [sys.executable, *COMMAND, tmp_path / "absent"], input="", capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (1, "") and "absent" in done.stderr
    assert not (tmp_path / "absent").exists()
