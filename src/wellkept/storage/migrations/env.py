"""Runs migrations inside the transaction that `storage.migrate` holds."""

from alembic import context

from wellkept.storage.schema import whole_schema

context.configure(target_metadata=whole_schema(), render_as_batch=True, **context.config.attributes)
with context.begin_transaction():
    context.run_migrations()
