"""Models that write a notation symbol by symbol, under fairseq's search."""
