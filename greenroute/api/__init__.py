"""HTTP views of the pipeline."""
