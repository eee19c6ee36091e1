"""An invented company's memory, for `wellkept demo --serve`. It is made through the same calls as any other."""

from wellkept.store.memory import Memory
from wellkept.store.store import Store

_ORVANE = """\
---
description: Our largest client. Contacts, terms and what to watch for.
---
Orvane runs four cold-storage warehouses and has bought from us since 2021.

## Working with them

- Invoices go to accounts payable, with the **purchase order number** in the subject.
- Deliveries use Dock 4, and must be booked a day ahead.
- They share the northern route with [[Brennick]].

| Site | Opens | Deliveries |
|---|---|---|
| North | 06:00 | Monday and Thursday |
| Harbour | 07:30 | Wednesday |
"""
_HANDBOOK = """\
# Returns policy

## Time limits

Clients may return unopened goods within 30 days of delivery. Chilled goods can be returned only on the day that they \
arrive, and only if the temperature log shows a break in the cold chain.

## Refunds

Refunds are paid within ten working days, to the account that paid. A refund above 2,000 euros needs the approval of \
the finance lead.

## Damaged deliveries

The driver photographs the damage before leaving the site. We send a replacement with the next delivery at no charge.
"""


def fill(store: Store) -> None:
    me = store.owner()
    _invite(me)
    _write_notes(store, me)
    _shape_behaviour(store, me)
    me.documents.add(_HANDBOOK.encode(), name="returns-policy.md", space="workspace")
    _talk(store.owner(agent="Claude"))
    store.wait()
    _work(store, me)
    store.wait()


def _invite(me: Memory) -> None:
    me.admin.invite("finance@example.com", name="Finance lead", role="reviewer")
    me.admin.invite("support@example.com", name="Support lead")
    finance = me.admin.create_space("Finance", "department")
    me.admin.grant(finance, "manager", user="finance@example.com")
    me.save("The books close on the third working day of each month", space=finance)


def _write_notes(store: Store, me: Memory) -> None:
    def note(description: str, body: str = "") -> str:
        return f"---\ndescription: {description}\n---\n{body}"

    me.notes.write_many(
        {
            "Clients/README.md": note("One note for each client"),
            "Clients/Orvane.md": _ORVANE,
            "Clients/Brennick.md": note("A family bakery that orders weekly", "They prefer a call to an email.\n"),
            "Projects/README.md": note("What is under way, and what was decided"),
            "Ideas.md": note("Things to try next quarter", "- Offer a discount for paying within ten days.\n"),
            "@workspace/Procedures/Month-end close.md": note(
                "The steps for closing the books",
                "1. Match every delivery to an invoice.\n2. Remind late payers, the largest first.\n",
            ),
        }
    )
    store.owner(agent="Cursor").notes.write(
        "Projects/Route planner.md",
        note("Replacing the delivery spreadsheet", "The pilot starts with [[Orvane]].\n"),
    )
    store.owner(agent="Claude").notes.edit("Clients/Orvane.md", "a day ahead", "two days ahead")


def _shape_behaviour(store: Store, me: Memory) -> None:
    me.profile.set("We are a wholesaler of chilled food. We deliver on time, and tell clients early when we can’t.")
    me.instructions.add("Never promise a delivery date without checking the route plan.", space="workspace")
    me.instructions.add("Quote prices in euros, without tax.", space="workspace")
    steps = "1. Look up the client’s payment terms.\n2. Name the invoice and its due date.\n3. Keep it friendly."
    about = "Write a reminder for an overdue invoice."
    saved = me.skills.save("payment-reminder", about, steps, when_to_use="An invoice is overdue.", space="workspace")
    agent = store.owner(agent="Claude", scope="workspace")
    agent.skills.load("payment-reminder")
    agent.skills.save(
        "payment-reminder",
        about,
        steps.replace("its due date", "its purchase order number"),
        reason="Two reminders to Orvane came back because they had no purchase order number.",
        version=saved.version,
    )


def _talk(agent: Memory) -> None:
    said = [
        ("user", "Can you plan next week’s deliveries?"),
        ("assistant", "Yes. Orvane and Brennick both have orders. Shall I put them on Monday?"),
        ("user", "Yes please. I prefer to see the plan as a table, with one row for each day."),
        ("assistant", "Done. Both go out on Monday, and I’ll use a table from now on."),
    ]
    agent.conversations.add("deliveries", [{"role": role, "content": content} for role, content in said])
    agent.conversations.end("deliveries")


def _work(store: Store, me: Memory) -> None:
    shared = store.owner(agent="Claude", scope="workspace")
    policy = me.search("refund approval", 1, kinds=["document"])[0]
    shared.claims.propose(
        "A refund above 2,000 euros needs the finance lead’s approval",
        evidence=[{"id": policy.id, "quote": "A refund above 2,000 euros needs the approval"}],
        reason="This came up in three support requests.",
    )
    claim = me.claims.propose("Unopened goods can be returned within 30 days of delivery", space="workspace")
    me.proposals.approve(claim.proposal or "", me.proposals.get(claim.proposal or "").digest)
    me.forget(me.save("The office is closed on Fridays in August").id)

    finance = store.memory(user="finance@example.com")
    terms = finance.save("Orvane pays invoices in 45 days", space="workspace")
    finance.correct(terms.id, "Orvane pays invoices in 30 days", space="workspace")
    store.owner(agent="Cursor").save("I like short updates, with the decision first")
    agent = store.owner(agent="Claude")
    run = agent.runs.start("When does Orvane pay its invoices?")
    agent.runs.attach(run).save("Orvane needs the purchase order number on every invoice", under="Clients/Orvane.md")
    agent.runs.end(run.id)
