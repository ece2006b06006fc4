"""A refused put as an error that LangGraph hands to the model. Any other error in a tool ends the graph's run."""

from langgraph.prebuilt.tool_node import ToolInvocationError

from keepwell_client.errors import Refused, ValueForgotten


class NotSaved(ToolInvocationError, Refused):
    def __init__(self, refused: Refused) -> None:
        Refused.__init__(self, refused.problem)
        self.message = f"Nothing was saved, and trying again will not help. {refused.detail}"


class NotSavedAgain(NotSaved, ValueForgotten): ...


def for_the_model(refused: Refused) -> Refused:
    return (NotSavedAgain if isinstance(refused, ValueForgotten) else NotSaved)(refused)
