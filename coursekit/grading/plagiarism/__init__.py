"""Find similar and pasted answers. The results are data, which `reports` renders."""
