"""Parsing in shards, and manners in a pipeline."""

import gzip
import random
import subprocess
import sys

import pytest

from fairseq_eds import read_graphs
from fairseq_eds.corpus.shards import Progress, Shard
from fairseq_eds.parallel import cores
from tests.cluster.slurm import wait_for
from tests.support import TASK, environment, run


def start(*command, **variables):
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(list(map(str, command)), env=environment(**variables), **pipes)


def test_shards_share_out_all_sentences_in_order():
    chance = random.Random(1)
    for _ in range(300):
        count, total = chance.choice([0, 3, chance.randrange(9000)]), chance.randint(1, 9)
        runs = [Shard(number + 1, total).sentences(count) for number in range(total)]
        assert [sentence for own in runs for sentence in own] == list(range(count))
        assert all(runs) or count < total


def test_a_killed_shard_resumes_and_the_merge_equals_one_process(trained, sentences, tmp_path):
    parse = ["fairseq-eds", "parse", sentences, "--model", trained.checkpoint]
    parse += ["--to", "mrp", "--confidence"]
    whole = run(*parse, status=1, OMP_NUM_THREADS="2").stdout
    first, second = tmp_path / "1.mrp", tmp_path / "2.mrp.gz"
    run(*parse, "--shard", "1/2", "-o", first, status=1)
    assert "shard 2/2 is missing" in run("fairseq-eds", "merge", first, status=1).stderr

    with start(*parse, "--shard", "2/2", "-o", second) as process:
        wait_for(
            lambda: (found := Progress.read(second)) and found.sentences, "a window", pause=0.01
        )
        process.kill()
    with (tmp_path / ".partial-2.mrp.gz").open("ab") as partial:
        partial.write(b"half a write")
    assert not second.exists()
    assert "unfinished" in run("fairseq-eds", "merge", first, second, status=1).stderr
    changed = run(*parse, "--beam", "2", "--shard", "2/2", "-o", second, status=1)
    assert "another --beam" in changed.stderr
    assert "has 1,024 of its 1,252" in run(*parse, "--shard", "0/2", "-o", second).stderr

    assert gzip.decompress(second.read_bytes()).count(b"\n") == 1252
    merged = run("fairseq-eds", "merge", second, first)
    assert merged.stdout == whole and "1 sentences were refused" in merged.stderr
    assert "repeated" in run("fairseq-eds", "merge", first, first, second, status=1).stderr
    assert run(*parse, "--workers", "2", status=1).stdout == whole


@pytest.mark.parametrize("format", ["eds", "eds-json", "penman"])
def test_small_shards_merge_in_every_format(cli, trained, tmp_path, format):
    (text := tmp_path / "text").write_text("The dog barks. A cat sleeps.\n\nDogs bark.\n")
    parse = "parse", text, "--model", trained.checkpoint, "--to", format, "--split", "--n-best", 2
    shards = [tmp_path / str(number) for number in range(4)]
    for number, shard in enumerate(shards):
        cli(*parse, "--shard", f"{number}/4", "-o", shard)
    assert cli("merge", *shards).stdout == cli(*parse).stdout
    assert sum(len(list(read_graphs(shard))) for shard in shards) == 6
    shards[2].write_text("edited")
    assert "has changed" in cli("merge", *shards, status=1).stderr
    text.write_text("Another text.")
    cli(*parse, "--shard", "2/4", "-o", shards[2])
    assert "another input" in cli("merge", *shards, status=1).stderr


def test_a_shard_of_a_pipe(trained):
    parse = "fairseq-eds", "parse", "--model", trained.checkpoint, "--to", "mrp", "--shard", "2/2"
    [line] = run(*parse, stdin="Dogs bark.\nCats sleep.\n").stdout.splitlines()
    assert line.startswith('{"id": "2", "input": "Cats sleep."')


def test_shards_of_generate_feed_score(cli, trained, tmp_path):
    generate = "fairseq-generate", trained.data, *TASK, "--path", trained.checkpoint
    generate += "--gen-subset", "valid", "--batch-size", "3", "--num-shards", "2"
    shards = [tmp_path / f"{number}.out" for number in range(2)]
    for number, shard in enumerate(shards):
        shard.write_text(output := run(*generate, "--shard-id", number).stdout)
        assert all(line[1] == "-" for line in output.splitlines()[:-1])
    cli("merge", *shards, "-o", tmp_path / "all.out")
    outputs = tmp_path / "all.out", trained.folder / "valid.out"
    merged, whole = (cli("score", trained.data / "valid.mrp", path) for path in outputs)
    assert merged == whole
    assert "shard 0/2 is missing" in cli("merge", shards[1], status=1).stderr
    assert "repeated" in cli("merge", shards[1], *shards, status=1).stderr
    shards[0].write_text(shards[0].read_text()[:-200])
    assert "no finished output" in cli("merge", *shards, status=1).stderr


def test_eight_processes_start_together_on_an_empty_cache(english, tmp_path):
    (text := tmp_path / "text").write_text("It rains.\n")
    cache = tmp_path / "new/cache"
    processes = [
        start("fairseq-eds", "parse", text, FAIRSEQ_EDS_CACHE=str(cache)) for _ in range(8)
    ]
    results = {(*process.communicate(timeout=600), process.returncode) for process in processes}
    assert results == {(f"{english.parse('It rains.')}\n".encode(), b"", 0)}
    assert not list(cache.glob(".partial*"))


def test_download_gives_a_folder_that_needs_no_network(cli, bart, tmp_path):
    assert cli("download", bart, "--out", tmp_path / "copy").stdout == f"{tmp_path / 'copy'}\n"
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        assert (tmp_path / "copy" / name).read_bytes() == (bart / name).read_bytes()


def test_generate_ends_quietly_on_a_closed_pipe(trained):
    generate = "fairseq-generate", trained.data, *TASK, "--path", trained.checkpoint
    with start(*generate, "--gen-subset", "train", LOGLEVEL="WARNING") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(cores() < 2, reason="needs a second core to leave alone")
def test_a_job_with_one_cpu_uses_one_thread(trained):
    program = "import sys, fairseq_eds.cli as c; c.main(sys.argv[1:]); import torch"
    program += "; print(torch.get_num_threads())"
    parse = "parse", "--model", trained.checkpoint
    given = {"OMP_NUM_THREADS": "2", "SLURM_CPUS_PER_TASK": "1"}
    assert run(sys.executable, "-c", program, *parse, **given).stdout == "1\n"
