"""A LangGraph store on Keepwell."""

from keepwell_client.langgraph.store import KeepwellStore

__all__ = ["KeepwellStore"]
