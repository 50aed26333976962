"""The untrusted process that runs a submission's cells. It holds no expected answer or mark."""
