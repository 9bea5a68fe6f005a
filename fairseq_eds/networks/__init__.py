"""The layers and their search, in plain torch.

Shapes are noted with B for sentences, T for token positions, Q for queries (the nodes of a target
in training, the hypotheses of a beam in search), K for keys, H for heads and D for the width.
"""
