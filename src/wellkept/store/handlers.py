"""Which function does each kind of job. A package lists its own in JOBS, and each is imported when it first runs."""

from functools import partial
from pkgutil import resolve_name

from wellkept import entries, governance, learning, sources
from wellkept.entries.caller import Core
from wellkept.search.indexing import ENCODE_JOB
from wellkept.search.reencoding import encode_space
from wellkept.storage.jobs import Job
from wellkept.storage.worker import Handler


def handlers(core: Core) -> dict[str, Handler]:
    named = entries.JOBS | sources.JOBS | learning.JOBS | governance.JOBS
    found: dict[str, Handler] = {kind: partial(_run, name, core) for kind, name in named.items()}
    if core.searcher.encoder.enabled:  # Otherwise the work waits for a process that has an encoder.
        found[ENCODE_JOB] = partial(encode_space, core.database, core.searcher.encoder)
    return found


def _run(name: str, core: Core, job: Job) -> None:
    resolve_name(name)(core, job)
