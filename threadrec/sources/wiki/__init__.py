"""Live wikis: fetching pages, saving them, and the rules for bots."""
