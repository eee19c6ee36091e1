"""The first stage on SQLite: a disposable index of each space, held in this process."""
