"""The search, on untrained networks."""

import random
from dataclasses import replace

import pytest
import torch

from fairseq_eds.anchored.carousel import Carousel
from fairseq_eds.anchored.engine import AnchoredEngine
from fairseq_eds.anchored.features import Featurizer
from fairseq_eds.lexicon.lookup import Lexicon
from fairseq_eds.networks import machine
from fairseq_eds.networks.anchored import AnchoredNetwork
from fairseq_eds.networks.bart import BartShape
from fairseq_eds.networks.bart_weights import pretrained_encoder
from fairseq_eds.networks.config import NetworkConfig
from fairseq_eds.networks.layers import BUCKETS
from fairseq_eds.networks.search import SOFTENING, search
from fairseq_eds.networks.tensors import Nodes, Prefixes
from fairseq_eds.notations import anchored
from fairseq_eds.resources import Resources
from fairseq_eds.vocabulary import NODES_PER_TOKEN, learn_vocabulary
from tests import toy
from tests.support import INPUTS

TEXTS = [text for text, _ in toy.items(6)] + ["Rain", "A much longer line, with 9 odd tokens."]


@pytest.fixture(scope="module")
def featurizer(bart):
    vocabulary = learn_vocabulary(anchored.read_steps(anchored.encode(g)) for g in toy.graphs(30))
    tokenizer = (bart / "tokenizer.json").read_text()
    return Featurizer(Resources(str(bart), tokenizer, vocabulary, Lexicon(), {}))


def untrained(featurizer, seed, eagerness=0.0):
    """With *eagerness*, the network would rather stay on one token for ever."""
    torch.manual_seed(seed)
    bart = featurizer.resources.bart
    config = NetworkConfig(BartShape.of(bart), 16, 2, 16)
    network = AnchoredNetwork(config, featurizer.resources.vocabulary).eval().requires_grad_(False)
    network.encoder.load_state_dict(pretrained_encoder(bart))
    for name, weight in network.named_parameters():
        if ".scores." in name:
            weight.normal_(std=0.2)
    by_distance = network.decoder.end.bias.scores.bias
    by_distance -= eagerness * (torch.arange(len(by_distance)) - len(by_distance) // 2).abs()
    return network


def parse(network, featurizer, texts, beam, n_best=1):
    engine = AnchoredEngine(network, featurizer)
    return engine.analyse(list(map(engine.sentence, texts)), beam, n_best)


def greedy(network, featurizer, text):
    """Take the best choice each time, with no batch, no beam, and nothing kept between steps."""
    vocabulary, decoder = network.vocabulary, network.decoder
    words = network.encode(featurizer.source([featurizer.sentence(text)]))
    chosen, load = [(0, 0, 0)], 0
    while True:
        nodes, cache = Nodes(*torch.tensor(chosen).T[:, None]), decoder.begin(words)
        numbers = torch.arange(len(chosen))[None]
        visible = numbers[:, None] <= numbers[..., None]
        prefix = decoder(words, nodes, numbers, visible, cache)
        last_end, last_label, _ = chosen[-1]
        spent = chosen.count(chosen[-1]) >= vocabulary.repeats[last_label]
        own = prefix.state, nodes.end, nodes.start, nodes.label + spent
        prefix = Prefixes(*(x[:, -1:] for x in own), prefix.nodes, prefix.keys, visible[:, -1:])
        ends = decoder.end(words, prefix)
        if load >= vocabulary.max_load:
            ends[..., last_end] = -torch.inf
        if (end := ends.argmax(2)) >= words.stops[0]:
            return [(end, vocabulary.labels[label], start) for end, label, start in chosen[1:]]
        label = decoder.label(words, prefix, end).argmax(2)
        start = decoder.start(words, prefix, end, label).argmax(2)
        chosen.append((int(end), int(label), int(start)))
        load = max(load - NODES_PER_TOKEN * (int(end) - last_end), 0) + 1


@pytest.mark.parametrize("seed", range(4))
def test_a_beam_of_one_equals_greedy_search(featurizer, seed):
    network = untrained(featurizer, seed, eagerness=seed / 2)
    found = [
        [(s.end, s.label, s.start) for s in a.steps] for [a] in parse(network, featurizer, TEXTS, 1)
    ]
    assert found == [greedy(network, featurizer, text) for text in TEXTS]
    assert any(found)


@pytest.mark.parametrize("beam", [1, 5])
@pytest.mark.parametrize("eagerness", [0, 1, 50])
def test_an_untrained_model_stops_and_gives_valid_graphs(featurizer, beam, eagerness):
    chance = random.Random(beam)
    texts = (INPUTS / "sentences.txt").read_text("utf-8").split("\n")
    texts += ["".join(chance.choices("ab ,’李", k=chance.randint(1, 30))) for _ in range(20)]
    network = untrained(featurizer, beam, eagerness)
    for text, analyses in zip(texts, parse(network, featurizer, texts, beam, beam), strict=True):
        most = NODES_PER_TOKEN * len(text) + network.vocabulary.max_load
        for graph, _, _ in analyses:
            assert not graph.problems() and not graph.error and graph.text == text
            assert len(graph.nodes) <= most
            assert (graph.top is None) == (not graph.nodes)


def test_the_cached_search_scores_as_training_does(featurizer):
    network = untrained(featurizer, 0, eagerness=0.5)
    # Training knows nothing of the search's bounds, so keep well away from them.
    network.decoder.end.bias.scores.bias[BUCKETS // 2] -= 5
    repeats = [0, *[99] * (len(network.vocabulary.labels) - 1)]
    network.vocabulary = replace(network.vocabulary, repeats=repeats, max_load=99)
    found = parse(network, featurizer, TEXTS, 5, 5)
    for head in (network.decoder.end, network.decoder.label, network.decoder.start):
        head.register_forward_hook(lambda head, inputs, logits: logits * SOFTENING)
    for text, analyses in zip(TEXTS, found, strict=True):
        sentences = [featurizer.sentence(text)]
        scores = [analysis.graph.score for analysis in analyses]
        assert scores == sorted(scores, reverse=True)
        assert len({anchored.write_steps(a.steps) for a in analyses}) == len(analyses) == 5
        for graph, steps, _ in analyses:
            losses = network(featurizer.source(sentences), featurizer.target(sentences, [steps]))
            loss = losses["end"] + losses["label"] + losses["start"] + losses["edges"]
            assert graph.score == pytest.approx(-float(loss), abs=1e-3)


def test_a_graph_does_not_depend_on_its_batch(featurizer):
    network = untrained(featurizer, 1, eagerness=1)
    texts = [*TEXTS, "A line that takes several windows of the encoder. " * 9]
    together = [best.graph for [best] in parse(network, featurizer, texts, 3)]
    assert together == [parse(network, featurizer, [text], 3)[0][0].graph for text in texts]


@pytest.mark.parametrize(("seed", "n_best"), [(0, 1), (1, 1), (2, 3)])
def test_sentences_that_join_a_running_search_get_their_own_graphs(featurizer, seed, n_best):
    network, chance = untrained(featurizer, seed, eagerness=1), random.Random(seed)
    texts = [*chance.choices([*TEXTS, "Rain " * 12], k=16), "", "Too long to ride. " * 40]
    chance.shuffle(texts)

    def whole(texts):
        return [[x.graph for x in best] for best in parse(network, featurizer, texts, 3, n_best)]

    carousel = Carousel(AnchoredEngine(network, featurizer), whole, 3, n_best)
    waiting, found, overlaps = list(enumerate(texts)), {}, 0
    while len(found) < len(texts):
        count = chance.randrange(5)
        overlaps += bool(count and waiting and len(found) + len(waiting) < len(texts))
        done, waiting = carousel.turn(dict(waiting[:count])), waiting[count:]
        assert not done.keys() & found.keys()
        found |= done
    for number, expected in enumerate(whole(texts)):
        assert found[number] == expected
        assert found[number][0].score == pytest.approx(expected[0].score, abs=1e-3)
    assert overlaps


@pytest.mark.parametrize("fast", [False, True])
def test_training_uses_bf16_only_where_it_is_fast(featurizer, monkeypatch, fast):
    monkeypatch.setattr(machine, "has_fast_bf16", lambda: fast)
    network, graphs = untrained(featurizer, 0).requires_grad_(True), toy.graphs(4)
    sentences = [featurizer.sentence(graph.text) for graph in graphs]
    targets = [anchored.read_steps(anchored.encode(graph)) for graph in graphs]
    batch = featurizer.source(sentences), featurizer.target(sentences, targets)
    exact = sum(network(*batch).values())
    cpu = torch.device("cpu")
    with machine.autocast(cpu, machine.training_precision(cpu, "auto")):
        assert torch.is_autocast_enabled("cpu") == fast
        loss = sum(network(*batch).values())
        assert not any(a.graph.problems() for [a] in parse(network, featurizer, TEXTS, 2))
    loss.backward()
    assert loss.item() == pytest.approx(exact.item(), rel=0.02)
    assert all(p.grad.isfinite().all() for p in network.parameters() if p.grad is not None)


@pytest.mark.parametrize(("beam", "n_best"), [(1, 1), (5, 1), (4, 4)])
def test_a_row_for_every_place_as_on_a_gpu_finds_the_same(featurizer, beam, n_best):
    network = untrained(featurizer, beam, eagerness=1)
    source = featurizer.source(list(map(featurizer.sentence, TEXTS)))
    found = [search(network, source, beam, n_best, sparse) for sparse in (True, False)]
    sparse, dense = ([h for best in side for h in best] for side in found)
    assert [(h.ends, h.labels, h.starts, h.targets) for h in sparse] == [
        (h.ends, h.labels, h.starts, h.targets) for h in dense
    ]
    assert [h.score for h in sparse] == pytest.approx([h.score for h in dense], abs=1e-3)


def test_an_address_is_no_part_of_a_longer_name(featurizer, monkeypatch):
    # Softened, an untrained network would rather write no node at all.
    monkeypatch.setattr("fairseq_eds.networks.search.SOFTENING", 1.0)
    named = featurizer.resources.vocabulary.labels.index("named(*)")

    def names_with(word, seed):
        network = untrained(featurizer, seed)
        network.decoder.label.norm.bias += 1
        network.decoder.label.labels.by_label[named] += 1
        texts = [" ".join(["a"] * n + [word] + ["b"] * m) for n in range(1, 6) for m in range(4)]
        graphs = [best.graph for [best] in parse(network, featurizer, texts, 5)]
        spans = {g.text[slice(*node.span)] for g in graphs for node in g.nodes if node.constant}
        return {span for span in spans if word in span}

    for seed in range(6):
        assert names_with("Kim", seed) - {"Kim"}
        assert names_with("kim@example.org", seed) <= {"kim@example.org"}
