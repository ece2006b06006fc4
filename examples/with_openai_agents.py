import os
import sys

from agents import Agent, SQLiteSession
from keepwell_client import Keepwell
from keepwell_client.adapters.openai_agents import KeepwellRunner

keepwell = Keepwell(os.getenv("KEEPWELL_URL", "http://127.0.0.1:8000"), os.environ["KEEPWELL_KEY"])
runner = KeepwellRunner(keepwell)
agent = Agent("Assistant", instructions="Be brief.", model=os.environ["MODEL"], tools=runner.tools)
session = SQLiteSession("chat")

for line in sys.stdin:
    print(runner.run_sync(agent, line, account="ada", session=session).final_output)
