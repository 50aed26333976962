"""Read and write submissions and marks."""
