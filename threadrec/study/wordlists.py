"""The two word lists of the study. Both are taken from secondary sources."""


def _listed(words: str) -> frozenset[str]:
    return frozenset(word.strip() for word in words.split(","))


# The 50 stop words of Stamatatos (2011).
STOP_WORDS = _listed("""
    the, of, and, a, in, to, is, was, it, for, with, he, be, on, i, that, by, at, you, 's, are, not,
    his, this, from, but, had, which, she, they, or, an, were, we, their, been, has, have, will, would,
    her, n't, there, can, all, as, if, who, what, said
""")

# The 100 explicit connectives of the Penn Discourse Treebank 2.0 (Prasad et al. 2008).
# `..` joins the two parts of one connective.
CONNECTIVES = _listed("""
    accordingly, additionally, after, afterward, also, alternatively, although, and, as, as a result,
    as an alternative, as if, as long as, as soon as, as though, as well, because, before,
    before and after, besides, but, by comparison, by contrast, by then, consequently, conversely,
    earlier, either..or, else, except, finally, for, for example, for instance, further, furthermore,
    hence, however, if, if and when, if..then, in addition, in contrast, in fact, in other words,
    in particular, in short, in sum, in the end, in turn, indeed, insofar as, instead, later, lest,
    likewise, meantime, meanwhile, moreover, much as, neither..nor, nevertheless, next, nonetheless,
    nor, now that, on the contrary, on the one hand..on the other hand, on the other hand, once, or,
    otherwise, overall, plus, previously, rather, regardless, separately, similarly, simultaneously,
    since, so, so that, specifically, still, then, thereafter, thereby, therefore, though, thus, till,
    ultimately, unless, until, when, when and if, whereas, while, yet
""")
