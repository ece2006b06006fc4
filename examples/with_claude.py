import os
import sys

from anthropic import Anthropic
from keepwell_client import Keepwell
from keepwell_client.adapters.anthropic import KeepwellRunner

keepwell = Keepwell(os.getenv("KEEPWELL_URL", "http://127.0.0.1:8000"), os.environ["KEEPWELL_KEY"])
runner = KeepwellRunner(keepwell, Anthropic())
history = []

for line in sys.stdin:
    history.append({"role": "user", "content": line})
    reply = runner.run(history, account="ada", model=os.environ["MODEL"], max_tokens=4000)
    print("".join(block.text for block in reply.content if block.type == "text"))
