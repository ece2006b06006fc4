"""One turn of an agent: its run, its tools, and what its model may be shown."""
