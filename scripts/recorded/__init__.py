"""Seeded sets of manifests for the real bootstrap render."""
