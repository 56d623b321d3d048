"""Many pages at once: inputs in batches, workers, resumable shards and the summary of a run."""
