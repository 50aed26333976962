"""Start, monitor and stop kernels. This code runs outside the sandbox."""
