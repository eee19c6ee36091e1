"""One turn of a product's chat on Anthropic's Messages API. Needs wellkept[anthropic], ANTHROPIC_API_KEY and MODEL."""

import os

from anthropic import Anthropic

import wellkept
from wellkept.integrations.chat import Chat

question = {"role": "user", "content": "Remember that Orvane pays in 45 days."}

with wellkept.open() as store, Anthropic() as client:
    chat = Chat.open(store, org="acme", conversation="chat-41", user="ana", memory="user")
    system, messages = f"You help with billing.\n{chat.context(question['content'])}", [*chat.history(), question]
    for _ in range(10):
        reply = client.messages.create(
            model=os.environ["MODEL"], max_tokens=1024, system=system, messages=messages, tools=chat.anthropic_tools()
        )
        if reply.stop_reason != "tool_use":
            break
        messages.append({"role": "assistant", "content": reply.content})
        messages.append({"role": "user", "content": chat.run_anthropic(reply)})
    chat.record([question, reply])

    print("".join(block.text for block in reply.content if block.type == "text"))
    for receipt in chat.receipts:
        print(f"{receipt.outcome} ({receipt.audience}): {receipt.statement}")
