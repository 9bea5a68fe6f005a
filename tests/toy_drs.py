"""A toy language as DRSs, laid out as a release of the Parallel Meaning Bank."""

import random
import string

from fairseq_eds import write_graphs
from fairseq_eds.drs.clauses import Clause, to_graph

NOUNS = {"dog": "n.01", "cat": "n.01", "baker": "n.01", "bat": "n.05"}
VERBS = {"chased": "chase.v.01", "saw": "see.v.01", "sold": "sell.v.01"}


def clauses(text):
    """Read clauses with semicolons between them."""
    return [Clause.of(line) for line in text.split(";")]


def item(chance):
    """Return a DRS for a sentence such as ``Kim never chased the dog.``, and its SBN."""
    text, found, synsets = "", [], []

    def word(form, *lines):
        nonlocal text
        text += f"{form} " if text else f"{form.capitalize()} "
        found.extend(Clause.of(x, [(len(text) - len(form) - 1, len(text) - 1)]) for x in lines)

    def phrase(n):
        if chance.random() < 0.5:
            name = "".join(chance.choices(string.ascii_lowercase, k=3)).capitalize()
            word(
                name, f"b{n} REF x{n}", f'b{n} Name x{n} "{name.lower()}"', f'b{n} male "n.02" x{n}'
            )
            synsets.append(f'male.n.02 Name "{name}"')
        else:
            word("the", f"b{n} REF x{n}")
            word(noun := chance.choice(list(NOUNS)), f'b{n} {noun} "{NOUNS[noun]}" x{n}')
            synsets.append(f"{noun}.{NOUNS[noun]}")

    phrase(1)
    if negated := chance.random() < 0.3:
        word("never", "b4 NOT b3")
    lemma, sense = VERBS[verb := chance.choice(list(VERBS))].split(".", 1)
    word(verb, "b3 REF e1", "b3 Agent e1 x1", "b3 Theme e1 x2", f'b3 {lemma} "{sense}" e1')
    synsets.append("NEGATION <1 " * negated + f"{VERBS[verb]} Agent -1 Theme +1")
    phrase(2)
    return to_graph(found, text.strip() + "."), " ".join(synsets)


def items(count, seed=0):
    chance = random.Random(seed)
    return [item(chance) for _ in range(count)]


def graphs(count, seed=0):
    return [graph for graph, _ in items(count, seed)]


def write_release(root):
    """Write release 2.2.0's layout, and 5.1.0's in the folder sbn."""
    files = {"gold/train": 300, "gold/dev": 20, "gold/test": 10, "silver/train": 30}
    for seed, (name, count) in enumerate(
        (files | {"bronze/train1": 9, "bronze/train2": 9}).items()
    ):
        (path := root / f"{name}.txt").parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            write_graphs(members := graphs(count, seed), file)
        (root / f"{name}.txt.raw").write_text("".join(f"{graph.text}\n" for graph in members))
    for seed, (name, count) in enumerate({"train/gold": 300, "dev/standard": 20}.items()):
        (path := root / f"sbn/split/en/{name}.sbn").parent.mkdir(parents=True)
        documents = enumerate(items(count, seed))
        path.write_text("".join(f"p0{seed}/d{n:04}\n{g.text}\n{x}\n\n" for n, (g, x) in documents))
    return root
