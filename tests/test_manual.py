"""The manual's examples run, its commands are ones that we take, and its links lead somewhere."""

import doctest
import re
import shlex

import pytest

from fairseq_eds.cli import build_parser
from tests.support import ROOT, run

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("checkpoints/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def each_page_with(language):
    pages = [page for page in sorted(PAGES) if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@each_page_with("python")
def test_python_examples(page, english, request, monkeypatch):
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed
    for program in (block for block in blocks(page, "python") if not block.startswith(">>>")):
        if (address := "http://127.0.0.1:8000/") in program:
            monkeypatch.setenv("NO_PROXY", "127.0.0.1")
            program = program.replace(address, request.getfixturevalue("server"))
        exec(program, {})


@each_page_with("console")
def test_a_session_prints_what_it_shows(page, english, tmp_path):
    for command, output in re.findall(
        r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.M
    ):
        assert run("bash", "-o", "pipefail", "-c", command, cwd=tmp_path).stdout == output
    for picture in tmp_path.glob("*.svg"):
        assert picture.read_bytes() == (ROOT / "docs/pictures" / picture.name).read_bytes()


@each_page_with("sh")
def test_commands_that_need_a_corpus_have_the_right_options(page):
    script = "".join(blocks(page, "sh")).replace("\\\n", "").replace("{}", "1")
    for arguments in re.findall(r"\bfairseq-eds ([^|>#\n]*)", script):
        build_parser().parse_args(shlex.split(arguments))
    for path in re.findall(r"\b(?:scripts|preprocess)/\S+", script):
        assert (ROOT / path).exists()


def test_links():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                path,
                anchor,
            )
