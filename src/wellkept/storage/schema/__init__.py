"""One schema for every database. Each module holds the tables of one subject; keys lead with the organization."""

import pkgutil
from importlib import import_module
from typing import Any

from sqlalchemy import Column, MetaData

from wellkept.storage.schema.columns import metadata


def whole_schema() -> MetaData:
    """Load every table. Ordinary calls import only the tables that they use, which keeps start-up short."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return metadata


def columns_named(name: str) -> list[Column[Any]]:
    return [table.c[name] for table in whole_schema().tables.values() if name in table.c and "org_id" in table.c]
