"""Words as hashes: the tokeniser, how rare each word is, and the names that turns mention."""
