"""The servers that Keepwell fetches and runs for itself when it is given none."""
