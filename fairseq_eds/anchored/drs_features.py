"""Fold sentences and DRS targets into the anchored network's tensors."""

from collections.abc import Sequence

import torch

from fairseq_eds.anchored.features import Featurizer, Sentence
from fairseq_eds.drs import wordnet
from fairseq_eds.drs.choices import Choices, Place
from fairseq_eds.drs.labels import CONCEPT_LABELS
from fairseq_eds.drs.lemmas import known_lemmas
from fairseq_eds.networks.tensors import Target
from fairseq_eds.networks.values import stack_choices
from fairseq_eds.notations.anchored import Step
from fairseq_eds.notations.anchored_drs import value_of
from fairseq_eds.resources import Resources


class DrsFeaturizer(Featurizer):
    """WordNet stands in for the lexicon, and says which parts of speech a word can have."""

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self.choices = Choices(resources.values)

    def _add_values(
        self,
        target: Target,
        sentences: Sequence[Sentence],
        graphs: list[list[Step]],
        counted: Sequence[bool],
    ) -> Target:
        places, choices, golds = [], [], []
        for row, (sentence, steps) in enumerate(zip(sentences, graphs, strict=True)):
            for number, step in enumerate(steps, 1):
                if value := value_of(step):
                    place = Place.of(sentence.tokens, step.start, step.end)
                    own = value if counted and counted[row] else None
                    found = self.choices(step.label, place, own)
                    if value in found:
                        places.append(row * target.end.shape[1] + number)
                        choices.append(list(found.values()))
                        golds.append(list(found).index(value))
        chooser, choice = (torch.tensor(x, dtype=torch.int64) for x in (places, golds))
        return target._replace(chooser=chooser, choices=stack_choices(choices), choice=choice)

    def _lexicon_labels(self, words: str, is_phrase: bool) -> set[str]:
        return {label for label, pos in CONCEPT_LABELS.items() if known_lemmas(words, pos)}

    def _may_go_on(self, words: str) -> bool:
        lemma = words.lower().replace(" ", "_")
        joiners = [""] if lemma.endswith("-") else ["_", "-", "'"]
        return any(wordnet.begins_lemma(lemma + joiner) for joiner in joiners)


def featurizer_for(resources: Resources) -> Featurizer:
    return DrsFeaturizer(resources) if resources.vocabulary.kinds else Featurizer(resources)
