"""The one dictionary of sources and targets: subwords, extended by a notation's own symbols."""

import base64
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

lazy from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from fairseq_eds.errors import Error
from fairseq_eds.notations.symbols import INVERSE
from fairseq_eds.notations.whole_words import WordCodec, copied_words
from fairseq_eds.text.subwords import BOS, EOS, PAD, SPECIALS, UNK, Subwords

# Chong (2022) adds the labels that training has more often than this, and drops longer pairs.
RARE_COUNT = 100
MAX_TRAINING_LENGTH = 512
# Even the shortest sentence needs some nodes.
_SLACK = 4

_ROLE = re.compile(r":.+")
_MARK = re.compile(r"<[^<>]+>")


@dataclass
class SequenceDictionary:
    """*added* follow the subwords, which are BART's unless *sentencepiece* holds a model.

    *inputs* and *outputs* are the ids in training's sources and targets. *stretch* is the most
    that a target outgrew its source. A dictionary of whole symbols has *words* and no subwords,
    and a network that can copy does not write its *copied* outputs.
    """

    added: list[str] = field(default_factory=list)
    sentencepiece: str | None = None
    inputs: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)
    stretch: float = 1.0
    words: list[str] = field(default_factory=list)
    copied: list[int] = field(default_factory=list)

    def codec(self, bart: Subwords) -> Codec | WordCodec:
        return WordCodec(self.words) if self.words else Codec(self, bart)

    def max_target_length(self, source_length: int) -> int:
        return int(self.stretch * (source_length + _SLACK))


class SentencePieces:
    """A SentencePiece model, with the methods of ``Subwords``."""

    def __init__(self, model: str) -> None:
        self._processor = SentencePieceProcessor(model_proto=base64.b64decode(model))

    def pieces(self) -> list[str]:
        return [self._processor.id_to_piece(i) for i in range(self._processor.get_piece_size())]

    def encode(self, text: str) -> list[int]:
        return self._processor.encode(text)

    def decode(self, ids: Sequence[int]) -> str:
        return self._processor.decode([piece for piece in ids if piece >= SPECIALS])


class Codec:
    """Turn sentences and lines into ids, and ids back into lines."""

    def __init__(self, dictionary: SequenceDictionary, bart: Subwords) -> None:
        model = dictionary.sentencepiece
        self.subwords = SentencePieces(model) if model else bart
        self.pieces = self.subwords.pieces()
        self._added = {symbol: i for i, symbol in enumerate(dictionary.added, len(self.pieces))}
        self._spellings = {i: self.spell(symbol) for symbol, i in self._added.items()}
        # No subword has this character, which keeps a new entry's name from clashing.
        self.pieces += [f"␣{symbol}" for symbol in dictionary.added]
        self._symbol = lru_cache(100_000)(self._encode_symbol)

    def spell(self, symbol: str) -> list[int]:
        """Return a symbol's subwords, whether or not it has an entry of its own."""
        return self.subwords.encode(f" {symbol}")

    def spellings(self) -> list[list[int]]:
        """Return the subwords of each added entry."""
        return list(self._spellings.values())

    def source(self, source: str) -> list[int]:
        return [BOS, *self.target(source), EOS]

    def target(self, line: str, source: str = "") -> list[int]:
        return [piece for symbol in line.split() for piece in self._symbol(symbol)]

    def line(self, ids: Sequence[int], source: str = "") -> str:
        pieces = [piece for i in ids for piece in self._spellings.get(i, [i])]
        return " ".join(self.subwords.decode(pieces).split())

    def _encode_symbol(self, symbol: str) -> tuple[int, ...]:
        return (self._added[symbol],) if symbol in self._added else tuple(self.spell(symbol))


def learn_dictionary(
    sources: Sequence[str], lines: Sequence[str], bart: Subwords, sentencepieces: int | None
) -> SequenceDictionary:
    """Give entries to roles, their inverses, marks such as ``<v0>``, and frequent symbols."""
    counts = Counter(symbol for line in lines for symbol in line.split())
    roles = {symbol.removesuffix(INVERSE) for symbol in counts if _ROLE.fullmatch(symbol)}
    whole = roles | {role + INVERSE for role in roles}
    whole |= {s for s, count in counts.items() if count > RARE_COUNT or _MARK.fullmatch(s)}
    dictionary = SequenceDictionary()
    if sentencepieces:
        corpus = [*sources, *(symbol for symbol in counts.elements() if symbol not in whole)]
        dictionary.sentencepiece = _learn_sentencepieces(corpus, sentencepieces)
    plain = Codec(dictionary, bart)
    dictionary.added = sorted(symbol for symbol in whole if len(plain.spell(symbol)) > 1)
    return _measured(dictionary, Codec(dictionary, bart), sources, lines, " ".join(whole))


def learn_words(sources: Sequence[str], lines: Sequence[str]) -> SequenceDictionary:
    words = sorted({symbol for line in (*sources, *lines) for symbol in line.split()})
    codec = WordCodec(words)
    copied = sorted(codec.ids[word] for word in copied_words(sources, lines))
    return _measured(SequenceDictionary(words=words, copied=copied), codec, sources, lines, "")


def fits_training(codec: Codec | WordCodec, source: str, line: str) -> bool:
    return max(len(codec.source(source)), len(codec.target(line)) + 2) <= MAX_TRAINING_LENGTH


def _measured(
    dictionary: SequenceDictionary,
    codec: Codec | WordCodec,
    sources: Sequence[str],
    lines: Sequence[str],
    further_outputs: str,
) -> SequenceDictionary:
    inputs: set[int] = set()
    outputs = {*range(SPECIALS), *codec.target(further_outputs)}
    for source, target in zip(map(codec.source, sources), map(codec.target, lines), strict=True):
        inputs.update(source)
        outputs.update(target)
        dictionary.stretch = max(dictionary.stretch, (len(target) + 1) / (len(source) + _SLACK))
    dictionary.inputs, dictionary.outputs = sorted(inputs), sorted(outputs)
    return dictionary


def _learn_sentencepieces(corpus: list[str], size: int) -> str:
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=(f" {line}" for line in corpus),
            model_writer=model,
            vocab_size=size,
            hard_vocab_limit=False,
            # Any symbol must come back as it was, and begin with a space as BART's do.
            byte_fallback=True,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            bos_id=BOS,
            pad_id=PAD,
            eos_id=EOS,
            unk_id=UNK,
            num_threads=1,
            minloglevel=2,
        )
    except RuntimeError as error:
        cause = str(error).rpartition("] ")[2]
        raise Error(f"SentencePiece cannot learn {size} pieces: {cause}") from None
    return base64.b64encode(model.getvalue()).decode()
