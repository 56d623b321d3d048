"""The lexical-pair study of Jamison and Gurevych (2014), on any talk pages."""
