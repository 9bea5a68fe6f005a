"""Learn from the training examples all that a network needs beside its weights."""

from collections.abc import Sequence

from fairseq_eds.data.examples import Example
from fairseq_eds.drs import labels
from fairseq_eds.drs.choices import count_values
from fairseq_eds.graph import DRS
from fairseq_eds.lexicon.grammar import Grammar
from fairseq_eds.lexicon.learning import LexiconLearner
from fairseq_eds.notations import ANCHORED, find_notation
from fairseq_eds.notations.anchored import read_steps
from fairseq_eds.notations.anchored_drs import observations
from fairseq_eds.notations.dictionary import learn_dictionary, learn_words
from fairseq_eds.resources import Resources
from fairseq_eds.text.casing import learn_cases
from fairseq_eds.text.subwords import Subwords
from fairseq_eds.vocabulary import learn_vocabulary


def learn(
    resources: Resources,
    gold: Sequence[Example],
    examples: Sequence[Example],
    grammar: Grammar,
    sentencepieces: int | None,
) -> None:
    """Fill in *resources*. The lexicon trusts only the *gold* among the *examples*."""
    learner = LexiconLearner()
    for example in gold:
        for observation in example.words:
            learner.observe(*observation)
    resources.lexicon = learner.lexicon(grammar)
    sources, lines = [x.source for x in examples], [x.target for x in examples]
    if resources.notation == ANCHORED:
        resources.vocabulary = learn_vocabulary(map(read_steps, lines))
        resources.cases = learn_cases(example.text for example in examples)
        if resources.framework == DRS:
            _learn_clauses(resources, gold)
    elif getattr(find_notation(resources.notation), "WHOLE_SYMBOLS", False) and not sentencepieces:
        resources.dictionary = learn_words(sources, lines)
    else:
        subwords = Subwords(resources.tokenizer)
        resources.dictionary = learn_dictionary(sources, lines, subwords, sentencepieces)


def _learn_clauses(resources: Resources, gold: Sequence[Example]) -> None:
    resources.values = count_values(o for x in gold for o in observations(x.target, x.text))
    vocabulary = resources.vocabulary
    vocabulary.bundles = [""]  # The braces hold values, which are chosen otherwise.
    vocabulary.kinds = list(map(labels.kind_of, vocabulary.labels))
    vocabulary.wanted = [
        [labels.wanted(label).get(role, labels.NEITHER) for role in vocabulary.roles]
        for label in vocabulary.labels
    ]
