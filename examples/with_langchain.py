import os
import sys

from keepwell_client import Keepwell
from keepwell_client.adapters.langchain import KeepwellMiddleware
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

keepwell = Keepwell(os.getenv("KEEPWELL_URL", "http://127.0.0.1:8000"), os.environ["KEEPWELL_KEY"])
memory = KeepwellMiddleware(keepwell, account=lambda runtime: runtime.context["user"])
model = ChatOpenAI(model=os.environ["MODEL"], use_responses_api=True)
agent = create_agent(model, middleware=[memory], checkpointer=InMemorySaver())

for line in sys.stdin:
    state = agent.invoke({"messages": [line]}, {"configurable": {"thread_id": "chat"}}, context={"user": "ada"})
    print(state["messages"][-1].text)
