"""The four plain voting rules, and their selection by leave-one-out."""
