"""Read word vectors in GloVe's text format."""

from collections.abc import Collection

import torch

from fairseq_eds.errors import InputError
from fairseq_eds.files import read_lines


def read_vectors(path: str, words: Collection[str], width: int) -> dict[str, torch.Tensor]:
    """Return the vectors of those *words* that the file has, or has in another case."""
    exact: dict[str, torch.Tensor] = {}
    recased: dict[str, torch.Tensor] = {}
    found = None
    for number, line in enumerate(read_lines(path), 1):
        # word2vec's text format has two numbers above the same lines.
        if not line.strip() or (number == 1 and len(line.split()) == 2):
            continue
        if (found := found or len(line.split()) - 1) != width:
            raise InputError(path, f"these vectors have {found} numbers; give --embed-dim {found}")
        word = line.partition(" ")[0]
        table = exact if word in words else recased
        key = word if word in words else word.lower()
        if key in words and key not in table:
            # GloVe has a few entries with spaces, which no word of ours can be.
            head, *values = line.rstrip().rsplit(" ", width)
            try:
                vector = torch.tensor([float(value) for value in values]).view(width)
            except ValueError, RuntimeError:
                raise InputError(path, f"expected a word and {width} numbers", number) from None
            if head == word:
                table[key] = vector
    if not exact and not recased:
        raise InputError(path, "no word of the training data has a vector here")
    return recased | exact
