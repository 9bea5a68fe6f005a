"""What a network needs beside its weights. Prepared data, checkpoints and exports all hold it."""

import json
from dataclasses import dataclass, field

from fairseq_eds.graph import EDS
from fairseq_eds.lexicon.lookup import Lexicon
from fairseq_eds.notations import ANCHORED
from fairseq_eds.notations.dictionary import SequenceDictionary
from fairseq_eds.vocabulary import Vocabulary, learn_vocabulary


@dataclass
class Resources:
    """*bart* names the pretrained model, and *tokenizer* is its ``tokenizer.json``.

    The anchored notation has a *vocabulary*, and *cases* with the usual capitals of words and
    names. Any other has a *dictionary*. An EDS has a *lexicon*. Clauses have a *release*, and
    *values* with how often each label on some words had each concept or constant.
    """

    bart: str
    tokenizer: str
    vocabulary: Vocabulary = field(default_factory=lambda: learn_vocabulary([]))
    lexicon: Lexicon = field(default_factory=Lexicon)
    cases: dict[str, str] = field(default_factory=dict)
    notation: str = ANCHORED
    dictionary: SequenceDictionary | None = None
    framework: str = EDS
    release: str | None = None
    values: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(self, default=vars, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Resources:
        data = json.loads(text)
        parts = {"vocabulary": Vocabulary, "lexicon": Lexicon, "dictionary": SequenceDictionary}
        return cls(
            **data | {key: part(**data[key]) for key, part in parts.items() if data.get(key)}
        )
