"""One module per LMS. `registry` lists them, and `protocol` defines their interface."""
