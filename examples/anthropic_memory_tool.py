"""Claude's own memory tool, on versioned notes. Needs wellkept[anthropic], ANTHROPIC_API_KEY and MODEL."""

import os

from anthropic import Anthropic

import wellkept
from wellkept.integrations.anthropic import MemoryTool

with wellkept.open() as store, Anthropic() as client:
    tool = MemoryTool(store.owner(agent="claude"))
    reply = client.beta.messages.tool_runner(
        model=os.environ["MODEL"],
        max_tokens=1024,
        max_iterations=10,
        tools=[tool],
        messages=[{"role": "user", "content": "Remember that Orvane pays in 45 days."}],
    ).until_done()

    print("".join(block.text for block in reply.content if block.type == "text"))
    for receipt in tool.receipts:
        print(f"{receipt.outcome} {receipt.path}: {receipt.statement}")
