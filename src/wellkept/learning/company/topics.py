"""What is worth knowing about a company, the note that each part goes in, and the phrases that mark it."""

import re
from dataclasses import dataclass

from wellkept.learning.statements import Folder


@dataclass(frozen=True)
class Topic:
    title: str
    folder: Folder
    note: str
    question: str
    """Left open when nothing is found on it."""
    pattern: re.Pattern[str]


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


VALUES = Topic("Values and ways of working", "preferences", "company-values", "What does {} stand for?", _words(
    r"(?:our|its) (?:core )?(?:values|mission|principles?|philosophy|tone|voice)|we (?:believe|value|prefer|always|"
    r"never)|committed to"))  # fmt: skip
COMPANY = Topic("The company", "projects", "company", "When was {} founded, and how large is it?", _words(
    r"founded|established|incorporated|since (?:19|20)\d\d|employs?|employees|(?:family|employee|privately)[- ]owned|"
    r"subsidiary|acquired|revenue|turnover|certified|accredited|(?:is|are) an? (?:[\w-]+ ){0,4}(?:company|firm|agency|"
    r"studio|manufacturer|provider|supplier|cooperative|non-?profit|charity|business)"))  # fmt: skip
TOPICS = (
    VALUES,
    COMPANY,
    Topic("People", "projects", "company-people", "Who leads {}?", _words(
        r"c[etfo]o|(?:co-)?founders?|chief \w+|director|president|chair\w*|head of|led by")),
    Topic("Prices and terms", "projects", "company-terms", "What does {} charge, and on what terms?", _words(
        r"costs?|prices?|priced|per (?:month|year|user|seat)|warranty|guarantee[ds]?|refund(?:s|ed)?|invoices?|"
        r"(?:within|for) \d+ (?:\w+ )?(?:days|hours|months)|free trial")),
    Topic("Customers", "projects", "company-customers", "Who are the customers of {}?", _words(
        r"(?:customers|clients|partners) (?:are|include|range)|(?:we|it) serves?|used by|works? with|"
        r"\d[\d,.]* (?:\w+ )?(?:customers|clients)")),
    Topic("Locations and contact", "projects", "company-contact", "Where is {}, and how is it reached?", _words(
        r"headquarter\w+|(?:based|located) (?:in|at)|offices? (?:is|are|in)|open (?:from|on|\w+day)|opening hours|"
        r"[\w.]{1,64}@\w+\.\w+")),
    Topic("Products and services", "projects", "company-products", "What does {} sell?", _words(
        r"(?:we|it) (?:\w+ly |also )?(?:make(?! sure)|build|sell|offer|provide|design|develop|manufacture|supply|"
        r"deliver|ship|operate|repair|produce)s?|makes|builds|sells|offers|provides|manufactures|supplies|produces|"
        r"speciali[sz]es?|(?:products|services) (?:are|include)")),
)  # fmt: skip

LASTING = (
    "The firm was founded in 1987 and employs 240 people.",
    "We are a family-owned manufacturer of industrial valves.",
    "Our head office is in Lyon, with branches in Turin and Porto.",
    "Maria Keller has been chief executive since 2019.",
    "The platform connects clinics with laboratories and tracks each sample.",
    "We design and install solar roofs for schools and farms.",
    "The Standard plan costs 29 euros per user per month.",
    "Orders are shipped within three working days and can be returned for a month.",
    "Our customers are regional banks and insurers.",
    "Support is available by phone on weekdays from nine to five.",
    "All products are certified to ISO 13485 and carry a five-year warranty.",
    "We believe in repairing things rather than replacing them.",
    "Our mission is to make legal advice affordable for small businesses.",
    "The software integrates with SAP and exports to CSV.",
    "In 2021 the group acquired a competitor in Denmark.",
    "Data is stored in the European Union and encrypted at rest.",
)
FILLER = (
    "Get started today and see the difference for yourself.",
    "Unlock your potential with next-generation solutions.",
    "Sign up for our newsletter to stay in the loop.",
    "Click here to learn more about what we can do for you.",
    "We use cookies to improve your experience on this site.",
    "We would love to hear from you, so fill in the form below.",
    "Best purchase I have ever made, highly recommended!",
    "The future is here, and it has never looked better.",
    "Hurry, this offer ends at midnight.",
    "Thanks for stopping by and have a wonderful day.",
    "Something went wrong while submitting the form.",
    "Follow us on social media for the latest news.",
    "We are thrilled to take you on this exciting journey.",
    "Imagine a world where everything just works.",
    "Here are five tips for a more productive morning.",
    "See the table on the next page for details.",
)


def topic_of(form: str) -> Topic | None:
    return next((topic for topic in TOPICS if topic.pattern.search(form)), None)
