import os
import sys

from keepwell_client import Keepwell
from keepwell_client.adapters.pydantic_ai import KeepwellMemory
from pydantic_ai import Agent

keepwell = Keepwell(os.getenv("KEEPWELL_URL", "http://127.0.0.1:8000"), os.environ["KEEPWELL_KEY"])
memory = KeepwellMemory(keepwell, account=lambda ctx: ctx.deps)
agent = Agent(f"openai-responses:{os.environ['MODEL']}", deps_type=str, capabilities=[memory])
history = []

for line in sys.stdin:
    result = agent.run_sync(line, deps="ada", message_history=history)
    history = result.all_messages()
    print(result.output)
