"""Record logits of `transformers` for test_whole_bart: python tests/bart_reference.py

It needs an environment of its own, since it asks for an older `tokenizers` than we do.
"""

import json
from pathlib import Path

MODELS = ("facebook/bart-base", "facebook/bart-large-cnn")
PATH = Path(__file__).parent / "inputs/bart-logits.json"
SOURCES = [[0, 133, 27901, 1072, 7, 1331, 358, 35024, 4, 2], [0, 243, 12530, 4, 2, 1, 1, 1, 1, 1]]
TARGETS = [[133, 27901, 1072, 7, 36, 28696], [36, 28696, 112, 112, 8061, 748]]
# Every row, and these columns.
ENTRIES = [*range(8), *range(100, 50_000, 2500)]


def logits(name):
    import torch
    from transformers import BartForConditionalGeneration

    model = BartForConditionalGeneration.from_pretrained(name).eval()
    source, previous = torch.tensor(SOURCES), torch.tensor([[2, 0, *row] for row in TARGETS])
    with torch.no_grad():
        return model(source, source != 1, previous).logits[:, 1:]


if __name__ == "__main__":
    found = {name: logits(name)[..., ENTRIES].double().round(decimals=6) for name in MODELS}
    PATH.write_text(json.dumps({name: values.tolist() for name, values in found.items()}) + "\n")
