"""Parse whole files: as a stream, or in shards that can be resumed and merged."""
