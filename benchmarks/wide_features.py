"""The features that `benchmarks.wide` times. Each builds its input for a size, and yields what to time."""

import random
from itertools import accumulate, count

FEATURES = {}

_random = random.Random(7)
_WORDS = ["".join(_random.choices("abcdefghilmnoprstuv", k=_random.randint(3, 9))) for _ in range(20_000)]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_serial = count()


def sentence(words=12):
    """Made-up words, as unevenly frequent as real ones. No two sentences are the same."""
    return " ".join(_random.choices(_WORDS, cum_weights=_WEIGHTS, k=words)) + f" {next(_serial)}."


def feature(title, large):
    def register(function):
        FEATURES[function.__name__] = title, large, function
        return function

    return register


def once(call):
    """Marks a step that can't be repeated, or that is slow enough to need no repeats."""
    call.once = True
    return call


def fill(memory, size, **options):
    for start in range(0, size, 5_000):
        memory.save_many([sentence() for _ in range(min(5_000, size - start))], **options)


@feature("Notes in one folder", 20_000)
def wide_tree(store, size, folder):
    yield from _tree(store, {f"clients/note-{number}.md": sentence() for number in range(size)}, folder)


@feature("Notes in folders 15 deep", 10_000)
def deep_tree(store, size, folder):
    paths = ("clients/" + "/".join(f"{number:014b}") + f"/note-{number}.md" for number in range(size))
    yield from _tree(store, {path: sentence() for path in paths}, folder)


def _tree(store, notes, folder):
    me, path = store.owner(), next(iter(notes))
    yield "write all", once(lambda: me.notes.write_many(notes))
    yield "read one", lambda: me.notes.read(path)
    yield "list a page", lambda: me.notes.list("clients", limit=50)
    yield "write one, then the index", lambda: (me.notes.write(f"{sentence(1)}md", "x"), me.notes.read("MEMORY.md"))
    yield "context", lambda: me.context(sentence(5))
    yield "export", once(lambda: me.notes.export_folder(folder / "out"))
    yield "import again", once(lambda: me.notes.import_folder(folder / "out"))
    yield "move the folder", once(lambda: me.notes.move("clients", "accounts"))


@feature("Versions of one note", 1_000)
def versions(store, size, folder):
    me, body, turn = store.owner(), "\n\n".join(sentence(40) for _ in range(20)), count()
    note = me.notes.write("log.md", f"{body}\n\nturn {next(turn)}.")

    def edit():
        number = next(turn)
        me.notes.edit("log.md", f"turn {number - 1}.", f"turn {number}.")

    for _ in range(size):
        edit()
    yield "edit", edit
    yield "search", lambda: me.search(sentence(5))
    yield "history", lambda: me.history(note.id)
    yield "erase", once(lambda: me.erase(note.id))


@feature("Messages in one conversation", 100_000)
def conversation(store, size, folder):
    chat = store.memory(user="user-1", agent="helper", session="chat")

    def add(number):
        return chat.conversations.add("chat", [{"role": "user", "content": sentence()} for _ in range(number)])

    yield "add all", once(lambda: [add(1_000) for _ in range(size // 1_000)])
    yield "add one", lambda: add(1)
    yield "search", lambda: chat.search(sentence(5), kinds=["message"])
    yield "read a page", lambda: chat.conversations.messages("chat", limit=50)
    yield "context", lambda: chat.context(sentence(5))


@feature("Users", 10_000)
def users(store, size, folder):
    def user():
        return store.memory(user=f"user-{_random.randrange(size)}", agent="helper")

    yield "first save of each", once(lambda: [store.memory(user=f"user-{n}").save(sentence()) for n in range(size)])
    yield "save", lambda: user().save(sentence())
    yield "search", lambda: user().search(sentence(5))
    yield "list a page of people", lambda: store.admin.people(limit=50)
    yield "list a page of grants", lambda: store.admin.grants(space="workspace", limit=50)
    yield "preview one's erasure", lambda: store.admin.erase_person("user-1")


@feature("Grants on one actor", 500)
def grants(store, size, folder):
    me, actor = store.owner(), store.memory(user="user-1", agent="helper")
    for number in range(size):
        slug = me.admin.create_space(f"Team {number}") if number % 2 else "workspace"
        me.notes.write(f"@{slug}/folder-{number}/note.md", sentence())
        me.admin.grant(slug, "reader", user="user-1", folder=f"folder-{number}")
    yield "search", lambda: actor.search(sentence(5))
    yield "save", lambda: actor.save(sentence())
    yield "list", lambda: actor.list(limit=50)
    yield "context", lambda: actor.context(sentence(5))


@feature("Facts of one person", 100_000)
def large_store(store, size, folder):
    person = store.memory(user="user-1")
    yield "save all", once(lambda: fill(person, size))
    yield "list a page", lambda: person.list(limit=50)
    yield "list the archive", lambda: person.list(limit=50, archived=True)
    yield "audit log page", lambda: store.admin.audit(limit=50)
    yield "export", once(lambda: person.notes.export_folder(folder / "out"))
    yield "export the person", once(lambda: person.admin.export_person())
    yield "back up", once(lambda: store.backup(folder / "backup"))
    yield "erase one", once(lambda: person.erase(person.list(limit=1)[0].id))
    yield "clear the file", once(lambda: store.wait())
    yield "erase the person", once(lambda: store.admin.erase_person("user-1", confirm=True))
