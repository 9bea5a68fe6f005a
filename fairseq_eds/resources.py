"""What a network needs beside its weights. Prepared data, checkpoints and exports all hold it."""

import json
from dataclasses import dataclass

from fairseq_eds.lexicon.lookup import Lexicon
from fairseq_eds.vocabulary import Vocabulary


@dataclass
class Resources:
    """*bart* names the pretrained model, and *tokenizer* is its ``tokenizer.json``.

    *cases* has the usual capitals of words and names.
    """

    bart: str
    tokenizer: str
    vocabulary: Vocabulary
    lexicon: Lexicon
    cases: dict[str, str]

    def to_json(self) -> str:
        return json.dumps(self, default=vars, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Resources":
        data = json.loads(text)
        vocabulary, lexicon = Vocabulary(**data["vocabulary"]), Lexicon(**data["lexicon"])
        return cls(data["bart"], data["tokenizer"], vocabulary, lexicon, data["cases"])
