"""The encoder, terms, candidates and the ranker."""
