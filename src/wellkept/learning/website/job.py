"""Learns from the website, in the background."""

from wellkept.entries.caller import Core
from wellkept.learning import models
from wellkept.learning.company import publishing
from wellkept.learning.company.finding import Brief
from wellkept.learning.company.studies import Running
from wellkept.learning.website.crawl import read_site
from wellkept.storage.jobs import Job
from wellkept.types.errors import Invalid


def run(core: Core, job: Job) -> None:
    running, model = Running.of(core, job), models.configured(core)
    site = running.row.name
    pages = read_site(running.row.website, site, running.starter.view().limits, running.check)
    if not any(page.text for page in pages):
        raise Invalid(f"{site} could not be read. {pages[0].consulted.problem}")
    publishing.publish(running, model, publishing.find(running, model, Brief(site, site), pages), pages)
