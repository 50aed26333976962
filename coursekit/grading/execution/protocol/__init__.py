"""What the client and a kernel exchange."""
