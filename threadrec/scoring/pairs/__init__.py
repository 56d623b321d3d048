"""The lexical-pair adjacency classifier, after Jamison and Gurevych (2014)."""
