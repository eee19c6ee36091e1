"""Brings in what people have stored in other products."""

from wellkept.integrations.importers.run import Format, import_from

__all__ = ["Format", "import_from"]
