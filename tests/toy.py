"""A toy language, as graphs and as profiles, and a tiny random BART to learn it with."""

import gzip
import json
import random
from dataclasses import asdict

from delphin import tsdb

from fairseq_eds import Edge, Graph, Node
from fairseq_eds.formats import simplemrs

NOUNS = ["dog", "cat", "baker", "oven"]
NAMES = ["Kim", "Lee"]
VERBS = {"chased": "chase", "saw": "see", "sold": "sell"}
RELATIONS = """item:
  i-id :integer :key
  i-input :string

parse:
  parse-id :integer :key
  i-id :integer :key

result:
  parse-id :integer :key
  result-id :integer
  mrs :string
"""


def item(chance):
    """Return a sentence such as ``The dog chased Kim.`` and its SimpleMRS."""
    text, relations = "", []

    def word(form):
        nonlocal text
        text += f"{form} " if text else f"{form.capitalize()} "
        return f"<{len(text) - len(form) - 1}:{len(text) - 1}>"

    def phrase(n):
        quantifier = f"LBL: h{n}1 ARG0: x{n} [ x PERS: 3 NUM: sg ] RSTR: h{n}2 BODY: h{n}3"
        if chance.random() < 0.3:
            span = word(name := chance.choice(NAMES))
            head = f'named{span} LBL: h{n}4 CARG: "{name}"'
            relations.append(f"[ proper_q{span} {quantifier} ]")
        else:
            relations.append(f"[ _the_q{word('the')} {quantifier} ]")
            noun = chance.choice(NOUNS)
            head = f"_{noun}_n_1{word(noun)} LBL: h{n}4"
        relations.append(f"[ {head} ARG0: x{n} ]")

    phrase(3)
    verb = chance.choice(list(VERBS))
    relations.append(f"[ _{VERBS[verb]}_v_1{word(verb)} LBL: h1 ARG0: e2 ARG1: x3 ARG2: x4 ]")
    phrase(4)
    rels, hcons = " ".join(relations), "h0 qeq h1 h32 qeq h34 h42 qeq h44"
    mrs = f"[ TOP: h0 INDEX: e2 [ e TENSE: past ] RELS: < {rels} > HCONS: < {hcons} > ]"
    return text.strip() + ".", mrs


def items(count, seed=0):
    chance = random.Random(seed)
    return [item(chance) for _ in range(count)]


def graphs(count, seed=0):
    found = []
    for number, (text, mrs) in enumerate(items(count, seed)):
        found.append(graph := simplemrs.decode(mrs))
        graph.text, graph.id = text, f"toy{number}"
    return found


def write_profile(folder, analyses, first_id=10, compress=False):
    """An item whose MRS is None has no analysis."""
    folder.mkdir(parents=True)
    (folder / "relations").write_text(RELATIONS)
    numbered = list(enumerate(analyses, first_id))
    tables = {
        "item": [(n, text) for n, (text, _) in numbered],
        "parse": [(n + 5000, n) for n, _ in numbered],
        "result": [(n + 5000, 0, mrs) for n, (_, mrs) in numbered if mrs],
    }
    for name, rows in tables.items():
        data = "".join("@".join(tsdb.escape(str(v)) for v in row) + "\n" for row in rows).encode()
        if compress:
            name, data = f"{name}.gz", gzip.compress(data)
        (folder / name).write_bytes(data)
    return folder


def random_graph(chance, size, labels="abc", roles=("ARG1", "ARG2", "BV"), density=0.4):
    """A valid graph that may have twins, loops, cycles, several parts and no top."""
    nodes = []
    for _ in range(size):
        start = chance.randrange(6)
        constant = chance.choice([None, None, *labels[:2]])
        nodes.append(Node(chance.choice(labels), (start, start + chance.randint(1, 3)), constant))
    edges = [
        Edge(source, role, chance.randrange(size))
        for source in range(size)
        for role in roles
        if chance.random() < density
    ]
    top = chance.randrange(size) if size and chance.random() < 0.9 else None
    return Graph(nodes, edges, top, "abcdefghi")


def write_bart(folder, seed=0):
    """Write a BART folder with one narrow layer in each half, whose subwords are bytes."""
    import torch
    from safetensors.torch import save_file

    from fairseq_eds.networks.bart_decoder import WholeBartShape

    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    alphabet = map(chr, [*printable, *range(256, 512 - len(printable))])
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *alphabet]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {p: i for i, p in enumerate(pieces)}, "merges": []},
    }
    width = 32
    shape = WholeBartShape(len(pieces), 256, width, 1, 2, width, 1, 2, width)
    chance = torch.Generator().manual_seed(seed)
    weights = {"shared.weight": torch.randn(len(pieces), width, generator=chance)}
    for half, attentions in (("encoder", ["self"]), ("decoder", ["self", "encoder"])):
        weights[f"{half}.embed_positions.weight"] = torch.randn(258, width, generator=chance) / 4
        projections = [
            f"{a}_attn.{part}_proj" for a in attentions for part in ("q", "k", "v", "out")
        ]
        for name in (f"{half}.layers.0.{name}" for name in ["fc1", "fc2", *projections]):
            weights[f"{name}.weight"] = torch.randn(width, width, generator=chance) / 9
            weights[f"{name}.bias"] = torch.zeros(width)
        norms = [f"layers.0.{a}_attn_layer_norm" for a in attentions]
        for name in ["layernorm_embedding", *norms, "layers.0.final_layer_norm"]:
            weights[f"{half}.{name}.weight"] = torch.ones(width)
            weights[f"{half}.{name}.bias"] = torch.zeros(width)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(asdict(shape)))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
