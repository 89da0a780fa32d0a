"""Reads the matrix file with positions, and validates its shape."""
