"""A person's own conversations, their summaries, and what was learned from them."""

from starlette.responses import Response

from wellkept.web.screens.knowledge import with_entries
from wellkept.web.visit import PAGE_SIZE, Screens, Visit, download
from wellkept.web.wording import count_of

screens = Screens()


@screens.get("/conversations")
def listing(visit: Visit) -> Response:
    memory, query = visit.memory, visit.text("q").strip()
    if query:
        found = with_entries(visit, memory.search(query, PAGE_SIZE, kinds=["message", "summary"]))
        return visit.page("conversations/list.html", query=query, found=found)
    conversations = memory.conversations.list(cursor=visit.optional("cursor"), limit=PAGE_SIZE)
    openings = {each.id: memory.conversations.messages(each.id, limit=3) for each in conversations}
    return visit.page("conversations/list.html", query="", conversations=conversations, openings=openings)


@screens.get("/conversations/{id}")
def show(visit: Visit) -> Response:
    conversations = visit.memory.conversations
    return visit.page(
        "conversations/conversation.html",
        status=conversations.status(visit.id),
        summaries=conversations.window(visit.id).summaries,
        opening=conversations.messages(visit.id, limit=3),
        messages=conversations.messages(visit.id, cursor=visit.optional("cursor"), limit=4 * PAGE_SIZE),
        learned=visit.memory.learning.receipts(visit.id),
    )


@screens.get("/messages/{id}")
def whole_message(visit: Visit) -> Response:
    return download(visit.entry("message").text.encode(), "message.txt", "text/plain")


@screens.post("/conversations/{id}/summarize")
def summarize(visit: Visit) -> Response:
    visit.memory.conversations.end(visit.id)
    return visit.done("It is being summarized.")


@screens.post("/conversations/{id}/learn")
def learn(visit: Visit) -> Response:
    visit.memory.learning.learn(visit.id)
    return visit.done("Learning from it has started.")


@screens.post("/conversations/{id}/attention")
def pay_attention(visit: Visit) -> Response:
    on = visit.memory.learning.pay_attention(visit.id, on=visit.checked("on")).attentive
    return visit.done(f"Extra attention is {'on' if on else 'off'} for this conversation.")


@screens.post("/conversations/{id}/erase")
def erase(visit: Visit) -> Response:
    erasure = visit.memory.conversations.erase(visit.id)
    kept = f" {count_of(len(erasure.copies), 'thing')} learned from it stayed in memory." if erasure.copies else ""
    return visit.erased(erasure, f"The conversation is erased.{kept}", "/conversations")
