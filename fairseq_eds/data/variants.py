"""Change a sentence as ordinary text differs from a treebank, so that its target still holds."""

import random

from fairseq_eds.notations.anchored import read_steps, repair_steps
from fairseq_eds.text.tokens import tokenize

_NAME = "named(*)"
_ADDRESSES = (
    "www.{0}.{end}",
    "http://www.{0}.{end}/{1}/{2}.html",
    "https://{0}.{end}",
    "https://{0}.{end}/{1}-{2}/{number}",
    "https://{1}.{0}.{end}/{2}?id={number}&q={1}",
    "{1}@{0}.{end}",
    "{0}.{1}@{2}.{end}",
)
_ENDINGS = "com", "org", "net", "edu", "io", "co.uk"


def without_stop(text: str, target: str) -> str:
    """Drop a final stop, unless a span has it."""
    has_stop = text.endswith(".") and text[-2:-1].isalnum()
    return text[:-1] if has_stop and f">{len(tokenize(text))} " not in target else text


def with_address(text: str, target: str, chance: random.Random) -> str:
    """Put a web or e-mail address for a name of one word, if there is one.

    The grammar takes addresses for names, but its treebank has about twenty of them.
    """
    tokens = tokenize(text)
    steps = repair_steps(read_steps(target), len(tokens))
    compounded = {n for step in steps if step.label == "compound" for n in step.edges.values()}
    names = [
        tokens[step.end - 1]
        for number, step in enumerate(steps, 1)
        if step.label == _NAME and step.start == step.end and number not in compounded
    ]
    words = [token.form.lower() for token in tokens if token.form.isalpha()]
    if not names or not words:
        return text
    address = chance.choice(_ADDRESSES).format(
        *chance.choices(words, k=3), end=chance.choice(_ENDINGS), number=chance.randrange(3000)
    )
    name = chance.choice(names)
    changed = text[: name.start] + address + text[name.end :]
    wanted = [address if token is name else token.form for token in tokens]
    return changed if [token.form for token in tokenize(changed)] == wanted else text
