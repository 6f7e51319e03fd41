"""One run of a reactor: the pipeline, its stages, triggers, health and retention."""
