"""Values that are compared with the model solution's: their plain form, and the comparison."""
