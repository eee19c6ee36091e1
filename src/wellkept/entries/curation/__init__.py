"""The kinds that people curate: claims, skills, instructions and the profile."""
