import json

import pytest

import scenemem as sm
from scenemem import adapters
from scenemem.adapters.langchain import SceneGraphStore, langchain_tools
from tests.spatial.flat import tour

agents = pytest.importorskip("langchain.agents")
langchain_neo4j = pytest.importorskip("langchain_neo4j")
fakes = pytest.importorskip("langchain_core.language_models.fake_chat_models")
messages = pytest.importorskip("langchain_core.messages")
function_calling = pytest.importorskip("langchain_core.utils.function_calling")

MUGS = (
    "MATCH (o:Object {category: 'mug'})-[:STANDING_ON]->(t:Object {category: 'dining table'}) "
    "RETURN count(o) AS n"
)


class Caller(fakes.FakeMessagesListChatModel):
    def bind_tools(self, tools, **_):
        return self


def calling(name, **arguments):
    return messages.AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": name}])


def test_an_agent_gets_results_and_survives_its_mistakes(home):
    script = [
        calling("cypher", query="MATCH (n) DETACH DELETE n"),
        calling("find", category="mug", colour="red"),
        calling("count", category="mug", relation="on", place="table"),
        calling("describe"),
        messages.AIMessage("Two."),
    ]
    agent = agents.create_agent(Caller(responses=script), langchain_tools(home))
    said = agent.invoke({"messages": [("user", "How many mugs are on the table?")]})["messages"]
    results = [each for each in said if each.type == "tool"]
    assert [each.status for each in results] == ["error", "error", "success", "success"]
    assert "only reading" in results[0].content
    assert json.loads(results[2].content)["count"] == 2
    assert json.loads(results[3].content)["objects"] == 28


def test_tools_convert_to_a_providers_format(home):
    tools = {t.name: function_calling.convert_to_openai_tool(t)["function"] for t in langchain_tools(home)}
    assert list(tools) == ["find", "count", "where", "relations", "changes", "describe", "ask", "cypher"]
    assert tools["where"]["parameters"]["required"] == ["category"]
    assert "flux capacitor" in tools["cypher"]["description"]


def chain(memory, *replies, **options):
    return langchain_neo4j.GraphCypherQAChain.from_llm(
        fakes.FakeListChatModel(responses=list(replies)),
        graph=SceneGraphStore(memory),
        allow_dangerous_requests=True,
        return_intermediate_steps=True,
        **options,
    )


@pytest.mark.parametrize("validate", [False, True])
def test_the_cypher_chain_runs_without_apoc(home, validate):
    made = chain(home, f"```cypher\n{MUGS}\n```", "Two.", validate_cypher=validate)
    assert "flux capacitor" in made.graph_schema and "(:Object)-[:INSIDE]->(:Object)" in made.graph_schema
    assert made.invoke("How many mugs are on the table?")["intermediate_steps"][1] == {"context": [{"n": 2}]}


def test_the_cypher_chain_follows_doorways(engine):
    next_door = (
        "MATCH (o:Object {category: 'bag'})-[:IN_ROOM]->(k:Room)-[:OPENS_TO]->(r:Room) "
        "RETURN r.category AS room"
    )
    reachable = (
        "MATCH (:Room {category: 'kitchen'})-[:OPENS_TO*1..3]->(r:Room {category: 'bedroom'}) "
        "RETURN DISTINCT r.category AS room"
    )
    with sm.SceneMemory(**engine) as memory:
        memory.observe_all(tour())
        for cypher in (next_door, reachable):
            steps = chain(memory, cypher, "The bedroom.", validate_cypher=True).invoke("Where next?")
            assert steps["intermediate_steps"][1] == {"context": [{"room": "bedroom"}]}


def test_the_cypher_chain_cannot_write(home):
    with pytest.raises(sm.QueryError, match="only reading"):
        chain(home, "MATCH (n) DETACH DELETE n").invoke("Tidy up")
    with pytest.raises(sm.ReadOnlyError):
        SceneGraphStore(home).add_graph_documents([])


def test_ask_takes_a_chat_model(home):
    answer = adapters.ask(
        home, "Tally the tabletop drinkware, would ye", llm=fakes.FakeListChatModel(responses=[MUGS])
    )
    assert (answer.value, answer.certain) == (2, False)
