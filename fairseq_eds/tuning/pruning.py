"""Prune a model in rounds, each judged on other sentences of its training data."""

import random
from collections.abc import Iterator

from fairseq_eds.anchored.drs_features import featurizer_for
from fairseq_eds.anchored.features import Featurizer
from fairseq_eds.batching import batches
from fairseq_eds.data.layout import TARGET, Layout
from fairseq_eds.errors import Error
from fairseq_eds.files import read_lines
from fairseq_eds.networks.surgery import pruned
from fairseq_eds.networks.tensors import Source, Target
from fairseq_eds.notations import ANCHORED
from fairseq_eds.notations.anchored import read_steps
from fairseq_eds.storage.stored import StoredModel

# How much of all that is to go is still there after each round. The last cuts need the most care.
_ROUNDS = (0.355, 0.113, 0.0)
_BATCH_SIZE = 700


def prune(model: StoredModel, layout: Layout, share: float, sentences: int) -> StoredModel:
    """Keep at most this *share* of the matrices of BART's encoder."""
    prepared, featurizer = layout.read_resources(), featurizer_for(model.resources)
    if (prepared.notation, prepared.framework) != (ANCHORED, model.resources.framework):
        wanted = model.resources.framework.upper()
        raise Error(f"{layout.folder} must be prepared for {wanted} in the anchored notation")
    sides = (read_lines(layout.text("train", side)) for side in ("txt", TARGET))
    examples = list(zip(*sides, strict=True))
    for seed, left in enumerate(_ROUNDS):
        sample = random.Random(seed).sample(examples, min(sentences, len(examples)))
        found = pruned(model.network(), _batches(featurizer, sample), share + left * (1 - share))
        model = StoredModel(model.resources, *found)
    return model


def _batches(
    featurizer: Featurizer, examples: list[tuple[str, str]]
) -> Iterator[tuple[Source, Target]]:
    sentences = [featurizer.sentence(text, use_cases=False) for text, _ in examples]
    for batch in batches([sentence.size for sentence in sentences], _BATCH_SIZE):
        own, targets = [sentences[n] for n in batch], [read_steps(examples[n][1]) for n in batch]
        yield featurizer.source(own), featurizer.target(own, targets, [True] * len(own))
