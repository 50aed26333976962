"""Turn a submission into a `Result`."""
