"""A LangChain agent with a scene memory. Needs the `langchain` extra.

Name a model as LangChain does (python langchain_agent.py PROVIDER:MODEL) to run the agent.
With no model, it makes one tool call as the agent would.
"""

import sys

import scenemem as sm
from scenemem.adapters.langchain import langchain_tools

with sm.SceneMemory(":memory:") as memory:
    memory.add("table", center=(0, 0, 0.35), size=(1.2, 0.8, 0.7))
    memory.add("mug", center=(0.2, 0, 0.75), size=(0.1, 0.1, 0.1))
    tools = langchain_tools(memory)

    if len(sys.argv) > 1:
        from langchain.agents import create_agent

        agent = create_agent(sys.argv[1], tools)
        print(agent.invoke({"messages": [("user", "Where can I find a mug?")]})["messages"][-1].text)
    else:
        where = next(tool for tool in tools if tool.name == "where")
        print(where.invoke({"category": "mug"}))
