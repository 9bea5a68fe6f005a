"""The changed sentences of training, whose targets must still hold."""

import random

import pytest

from fairseq_eds.data.variants import with_address, without_stop
from fairseq_eds.notations import anchored
from fairseq_eds.text.tokens import tokenize
from tests import toy


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("Dogs bark.", ">1 _*_n_1 <1 >2 _*_v_1 <2", "Dogs bark"),
        ("A dog.", ">2 _*_n_1 <2 >3 unknown <1", "A dog."),
        ("Well...", ">1 _*_a_1 <1", "Well..."),
    ],
)
def test_only_a_lone_stop_outside_all_spans_is_dropped(text, target, expected):
    assert without_stop(text, target) == expected


def test_an_address_takes_the_place_of_one_name_and_of_nothing_else():
    chance, changed = random.Random(0), 0
    for graph in toy.graphs(100):
        text = with_address(graph.text, anchored.encode(graph), chance)
        pairs = zip(tokenize(graph.text), tokenize(text), strict=True)
        swapped = [(old.form, new.form) for old, new in pairs if old.form != new.form]
        assert len(swapped) == any(name in graph.text for name in toy.NAMES)
        assert all(old in toy.NAMES and "." in new for old, new in swapped)
        changed += len(swapped)
    assert changed > 10


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("Kim Lee", ">1 named(*) <1 >2 named(*) <2 >2 compound <1 :ARG1 #2 :ARG2 #1"),
        ("De Mille", ">2 named(*) <1"),
        ("Kim-like", ">1 named(*) <1 >3 _like_p <3"),
    ],
)
def test_a_name_that_is_joined_to_another_word_stays(text, target):
    assert {with_address(text, target, random.Random(seed)) for seed in range(30)} == {text}


def test_a_target_that_reaches_past_the_text_is_read_as_training_reads_it():
    assert with_address("See Kim", ">9 named(*) <9", random.Random(0)) != "See Kim"
