"""One module for each command. Each runs the command and returns data, which `cli` prints."""
