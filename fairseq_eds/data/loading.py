"""Open splits of prepared data as fairseq's datasets."""

from collections.abc import Callable, Iterator

import torch
from fairseq.data import data_utils

from fairseq_eds.data.dataset import TextDataset
from fairseq_eds.data.layout import SOURCE, TARGET, Layout
from fairseq_eds.errors import InputError
from fairseq_eds.notations import find_notation, source_line
from fairseq_eds.resources import Resources
from fairseq_eds.text.subwords import EOS, Subwords


def load_splits(layout: Layout, names: str, subwords: Subwords) -> tuple[TextDataset, list[str]]:
    """Return the splits between the commas of *names* as one, and the split of each example."""
    sides: dict[str, list[torch.Tensor]] = {SOURCE: [], TARGET: []}
    origins: list[str] = []
    for split in names.split(","):
        if split not in (splits := layout.splits()):
            raise InputError(layout.folder, f"no split {split}; choose from {', '.join(splits)}")
        for side, rows in sides.items():
            binaries = data_utils.load_indexed_dataset(str(layout.binaries(split, side)))
            if binaries is None:
                raise InputError(layout.folder, f"the binaries of {split} are missing")
            rows += (binaries[index] for index in range(len(binaries)))
        origins += [split] * (len(sides[SOURCE]) - len(origins))
    return TextDataset(subwords, sides[SOURCE], sides[TARGET]), origins


def sequence_pairs(
    texts: TextDataset, lines: Callable[[int], str], resources: Resources
) -> Iterator[tuple[list[int], list[int]]]:
    """A whole word's id depends on its source, so the binaries hold such targets as symbols."""
    assert resources.dictionary and texts.targets is not None
    notation, codec = find_notation(resources.notation), resources.dictionary.codec(texts.subwords)
    for index, target in enumerate(texts.targets):
        source = source_line(notation, texts.text(index))
        words = resources.dictionary.words
        yield (
            codec.source(source),
            [*codec.target(lines(index), source), EOS] if words else target.tolist(),
        )
