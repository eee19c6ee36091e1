"""The schema, the database connection, migrations and the job queue."""
