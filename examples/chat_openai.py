"""One turn of a product's chat on OpenAI's Chat Completions. Needs wellkept[openai], OPENAI_API_KEY and MODEL."""

import os

from openai import OpenAI

import wellkept
from wellkept.integrations.chat import Chat

question = {"role": "user", "content": "Remember that Orvane pays in 45 days."}

with wellkept.open() as store, OpenAI() as client:
    chat = Chat.open(store, org="acme", conversation="chat-41", user="ana", memory="user")
    system = {"role": "system", "content": f"You help with billing.\n{chat.context(question['content'])}"}
    messages = [system, *chat.history(), question]
    for _ in range(10):
        completion = client.chat.completions.create(
            model=os.environ["MODEL"], messages=messages, tools=chat.openai_tools()
        )
        reply = completion.choices[0].message
        if not reply.tool_calls:
            break
        messages += [reply, *chat.run_openai(reply)]
    chat.record([question, reply])

    print(reply.content)
    for receipt in chat.receipts:
        print(f"{receipt.outcome} ({receipt.audience}): {receipt.statement}")
