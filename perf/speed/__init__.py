"""The harness and the targets of the Python drivers."""
