"""Parse sentences, and print the graphs that the model is surest of, for self-training."""

import argparse
import random
import sys
from statistics import fmean

import fairseq_eds
from fairseq_eds.files import read_lines

options = argparse.ArgumentParser(description=__doc__)
options.add_argument("model")
options.add_argument("sentences", help="a file with one on each line")
options.add_argument("--sample", type=int, default=12_000, help="how many to parse")
options.add_argument("--share", type=float, default=0.6, help="of those, to keep")
args = options.parse_args()

lines = sorted(set(read_lines(args.sentences)))
sample = random.Random(1).sample(lines, min(args.sample, len(lines)))
graphs = [graph for graph in fairseq_eds.load(args.model).stream(sample) if graph.nodes]
graphs.sort(key=lambda graph: -fmean(n.confidence for n in graph.nodes if n.confidence is not None))
fairseq_eds.write_graphs(graphs[: int(args.share * len(graphs))], sys.stdout)
