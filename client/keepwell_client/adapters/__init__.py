"""Keepwell inside agent frameworks. Each module needs its extra, such as `keepwell-client[pydantic-ai]`."""
