"""The spaCy component ``fairseq_eds``, which sets ``sentence._.graph`` and ``doc._.graphs``."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

import fairseq_eds
from fairseq_eds.graph import Edge, Graph, Node
lazy from fairseq_eds.text.sentences import sentences_of

_KEY = "fairseq_eds"


class GraphComponent:
    """Graphs are kept as plain data, so that a Doc can be saved or sent to another process."""

    def __init__(self, model: str, beam: int | None, device: str | None) -> None:
        self._parser, self._beam = fairseq_eds.load(model, device=device), beam

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            sentences = [sentence for doc in batch for sentence in _sentences(doc)]
            graphs = self._parser.parse([sentence.text for sentence in sentences], beam=self._beam)
            for doc in batch:
                doc.user_data[_KEY] = {}
            for sentence, graph in zip(sentences, graphs, strict=True):
                graph.offset = sentence.start_char
                sentence.doc.user_data[_KEY][_place(sentence)] = asdict(graph)
            yield from batch


@Language.factory(
    "fairseq_eds", default_config={"model": fairseq_eds.DEFAULT_MODEL, "beam": None, "device": None}
)
def make_component(
    nlp: Language, name: str, model: str, beam: int | None, device: str | None
) -> GraphComponent:
    return GraphComponent(model, beam, device)


def _sentences(doc: Doc) -> Iterator[Span]:
    """If no earlier component has found the sentences, use our own splitter."""
    if not doc.has_annotation("SENT_START"):
        starts = {offset for offset, _ in sentences_of(doc.text)[1:]}
        for token in doc:
            token.is_sent_start = token.i == 0 or token.idx in starts
    return doc.sents


def _place(sentence: Span) -> str:
    return f"{sentence.start_char}:{sentence.end_char}"


def _restored(data: dict[str, Any]) -> Graph:
    nodes = [
        Node(
            **n
            | {
                "span": n["span"] and tuple(n["span"]),
                "other_spans": tuple(map(tuple, n["other_spans"])),
            }
        )
        for n in data["nodes"]
    ]
    return replace(Graph(**data), nodes=nodes, edges=[Edge(**edge) for edge in data["edges"]])


def _graph(sentence: Span) -> Graph | None:
    data = sentence.doc.user_data.get(_KEY, {}).get(_place(sentence))
    return data and _restored(data)


def _graphs(doc: Doc) -> list[Graph]:
    return list(map(_restored, doc.user_data.get(_KEY, {}).values()))


Span.set_extension("graph", getter=_graph, force=True)
Doc.set_extension("graphs", getter=_graphs, force=True)
