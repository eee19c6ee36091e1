BUILDS = "Orvane builds cold stores for dairies."
FOUNDED = "We were founded in 1998 in Ghent."
BELIEVES = "We believe in repairing before replacing."


def learn(store, website="orvane.example", autonomy="full"):
    store.owner().website.learn(website, autonomy=autonomy)
    store.wait()
    return store.owner().website.status().last


def ready(store, autonomy="full"):
    """The owner, in a workspace where research may run."""
    owner = store.owner()
    owner.learning.activate_worker(autonomy=autonomy)
    if provider := owner.research.settings().provider:
        owner.research.approve_provider(provider)
    return owner


def start(memory, name="Orvane", website="orvane.example", **request):
    disclosure = memory.research.prepare(name, website, **request)
    return memory.research.start(disclosure.id, disclosure.confirmation)


def research(store, memory=None, **request):
    memory = memory or store.owner()
    run = start(memory, **request)
    store.wait()
    return memory.research.report(run.id)


def quotes(report):
    return {finding.quote for finding in report.findings}


def problems(report):
    return {source.url: source.problem for source in report.sources if source.problem}


def shared_facts(store):
    """As a guest of the workspace finds them."""
    return {entry.text: entry for entry in store.memory(user="guest").list() if entry.kind == "fact"}


def found(quote, fact=None, **more):
    return {"quote": quote, "fact": fact or quote, "folder": "projects", "topic": "company", "replaces": "none"} | more
