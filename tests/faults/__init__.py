"""A fault harness: a real cluster, seeded clients, faults, and a checker of what the clients saw."""
