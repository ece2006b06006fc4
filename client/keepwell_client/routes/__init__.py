"""The API, one coroutine to an operation."""
