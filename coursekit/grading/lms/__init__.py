"""Import submissions from a learning management system (LMS), and export marks to it."""
