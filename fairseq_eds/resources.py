"""What a network needs beside its weights. Prepared data, checkpoints and exports all hold it."""

import json
from dataclasses import dataclass

from fairseq_eds.lexicon.lookup import Lexicon
from fairseq_eds.notations import ANCHORED
from fairseq_eds.sequences.dictionary import SequenceDictionary
from fairseq_eds.vocabulary import Vocabulary


@dataclass
class Resources:
    """*bart* names the pretrained model, and *tokenizer* is its ``tokenizer.json``.

    *cases* has the usual capitals of words and names. The anchored notation has a *vocabulary*;
    for any other that is empty, and there is a *dictionary*.
    """

    bart: str
    tokenizer: str
    vocabulary: Vocabulary
    lexicon: Lexicon
    cases: dict[str, str]
    notation: str = ANCHORED
    dictionary: SequenceDictionary | None = None

    def to_json(self) -> str:
        return json.dumps(self, default=vars, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Resources":
        data = json.loads(text)
        parts = {"vocabulary": Vocabulary, "lexicon": Lexicon, "dictionary": SequenceDictionary}
        return cls(
            **data | {key: part(**data[key]) for key, part in parts.items() if data.get(key)}
        )
