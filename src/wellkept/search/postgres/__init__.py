"""The first stage on PostgreSQL, where the database finds the candidates and a server holds no index."""
