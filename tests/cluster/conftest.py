import pytest

from tests import toy
from tests.cluster.slurm import private_slurm
from tests.support import run


@pytest.fixture(scope="session")
def data(tmp_path_factory, treebank, bart):
    folder = tmp_path_factory.mktemp("data") / "bin"
    run("fairseq-eds", "prepare", "--treebank", treebank, "--bart", bart, "--out", folder)
    return folder


@pytest.fixture(scope="session")
def sentences(tmp_path_factory):
    """Four windows, with a blank line and one that is refused."""
    lines = [text for text, _ in toy.items(3300, seed=5)]
    lines[7], lines[2000] = "", "word " * 1100
    path = tmp_path_factory.mktemp("corpus") / "sentences.txt"
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture(scope="session")
def slurm():
    with private_slurm() as variables:
        yield variables
