"""The rows of the table, with the accuracies that Jamison and Gurevych report for them."""

from dataclasses import dataclass, replace

from threadrec.study.classifiers import Classifier, Cosine, LexicalPairs, MostFrequentClass, Unpaired
from threadrec.study.text_features import TextFeatures
from threadrec.study.wordlists import CONNECTIVES, STOP_WORDS
from threadrec.training.ngrams import Ngrams


@dataclass(frozen=True, slots=True)
class StudyRow:
    name: str
    classifier: Classifier
    paper: tuple[float, float] | None
    """With folds at random, and by article."""


_UP_TO_THREE = (1, 2, 3)
_STOP = Ngrams(sizes=_UP_TO_THREE, only=STOP_WORDS, boundaries=True)
_CONNECTIVES = replace(_STOP, only=CONNECTIVES)
_AND_AS_FOR = Ngrams(sizes=_UP_TO_THREE, only=frozenset({"and", "as", "for"}))

MAJORITY = StudyRow("Most frequent class", MostFrequentClass(), (0.49, 0.44))
COSINE = StudyRow("Cosine similarity", Cosine(), (0.56, 0.54))
UNIGRAM_PAIRS = StudyRow("Unigram pairs", LexicalPairs(Ngrams()), (0.64, 0.56))
CONTENT_PAIRS = StudyRow(
    "Unigram pairs without stop words", LexicalPairs(Ngrams(without=STOP_WORDS)), (0.68, 0.52)
)
OURS = StudyRow("Edge pairs and text cues (ours)", TextFeatures(), None)

ROWS = (
    MAJORITY,
    COSINE,
    StudyRow("5,000 unpaired unigrams", Unpaired(), (0.67, 0.49)),
    StudyRow("Stop words, 1-3-grams, SB", LexicalPairs(_STOP), (0.62, 0.51)),
    StudyRow("Stop words, 1-3-grams, SB, Sym", LexicalPairs(_STOP, symmetric=True), (0.55, 0.51)),
    StudyRow("Stop words, 1-3-grams", LexicalPairs(replace(_STOP, boundaries=False)), (0.60, 0.53)),
    StudyRow(
        "Stop words, 1-3-grams, SB+CA+SL",
        LexicalPairs(replace(_STOP, commas=True, locations=True)),
        (0.61, 0.52),
    ),
    StudyRow("Connectives, 1-3-grams, SB", LexicalPairs(_CONNECTIVES), (0.61, 0.51)),
    StudyRow("and-as-for, 1-3-grams, Sym", LexicalPairs(_AND_AS_FOR, symmetric=True), (0.54, 0.49)),
    UNIGRAM_PAIRS,
    StudyRow("Bigram pairs", LexicalPairs(Ngrams(sizes=(2,))), (0.57, 0.52)),
    StudyRow("Unigram pairs without connectives", LexicalPairs(Ngrams(without=CONNECTIVES)), (0.65, 0.56)),
    CONTENT_PAIRS,
    OURS,
)
