"""Turns a Spec into a Plan. Pure: it reads no files and writes none."""
