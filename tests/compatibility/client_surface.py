"""The Python client's public names as JSON Schema: what its calls take, and what its classes and calls give."""

import dataclasses
import inspect
from importlib import import_module
from types import NoneType, UnionType
from typing import Any, Literal, Union, Unpack, get_args, get_origin, get_type_hints

from keepwell_client import AsyncTurn, KeepwellError, Part, Turn, errors

MODULES = ("keepwell_client", "keepwell_client.errors", "keepwell_client.results", "keepwell_client.langgraph")
# The rest of their modules is not public.
ADAPTERS = {
    "keepwell_client.adapters.anthropic": "KeepwellRunner",
    "keepwell_client.adapters.langchain": "KeepwellMiddleware",
    "keepwell_client.adapters.openai_agents": "KeepwellRunner",
    "keepwell_client.adapters.pydantic_ai": "KeepwellMemory",
}
# A program only makes one of these. Its methods are the framework's to call, and to change.
HOOKS = ("AgentMiddleware", "AbstractCapability")
PROTOCOLS = ("__enter__", "__exit__", "__aenter__", "__aexit__")
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
# An error's attributes exist only once it is made.
ERROR_ARGUMENTS = {
    "message": "Down",
    "cause": "Down",
    "keys": ["k"],
    "resend": print,
    "retry_after": 1.5,
    "problem": {"status": 409, "code": "conflict", "detail": "Changed"},
}


def snapshot():
    classes = {f"{module}.{name}": each for module in MODULES for name, each in _classes(import_module(module))}
    classes |= {f"{module}.{name}": getattr(import_module(module), name) for module, name in ADAPTERS.items()}
    return describe(classes, errors.BY_CODE)


def describe(classes, errors_by_code):
    public = set(classes.values())
    takes = {name: _takes(each) for name, each in classes.items()}
    gives = {name: _object(_gives(each) | _ancestry(each, public)) for name, each in classes.items()}
    gives |= {f"the error for {code}": _object(_ancestry(each, public)) for code, each in errors_by_code.items()}
    return {"takes": _object(takes), "gives": _object(gives)}


def _classes(module):
    if hasattr(module, "__all__"):
        return [(name, getattr(module, name)) for name in module.__all__ if inspect.isclass(getattr(module, name))]
    found = inspect.getmembers(module, inspect.isclass)
    return [(name, each) for name, each in found if each.__module__ == module.__name__ and not name.startswith("_")]


def _object(properties, required=()):
    return {"type": "object", "properties": properties, "required": list(required)}


def _is_ours(ancestor, cls):
    return ancestor.__module__.partition(".")[0] == cls.__module__.partition(".")[0]


def _is_a_hook(cls):
    return any(each.__name__ in HOOKS for each in cls.__mro__)


def _is_a_result(cls):
    return dataclasses.is_dataclass(cls) and not _is_a_hook(cls)


def _members(cls):
    if _is_a_hook(cls):
        return {}
    names = {name for each in cls.__mro__ if _is_ours(each, cls) for name in vars(each)}
    return {name: getattr(cls, name) for name in sorted(names) if not name.startswith("_") or name in PROTOCOLS}


def _ancestry(cls, public):
    """What `except` and `isinstance` can name."""
    bases = [each for each in cls.__mro__ if each in public or each.__name__ in ("Exception", "BaseStore", *HOOKS)]
    return {f"is a {each.__name__}": {} for each in bases}


def _takes(cls):
    calls = {name: each for name, each in _members(cls).items() if inspect.isroutine(each) and name not in PROTOCOLS}
    # Only the client makes turns and answers, so an answer may gain a field that has no default.
    is_made_for_you = cls in (Turn, AsyncTurn) or (_is_a_result(cls) and cls is not Part)
    if inspect.isfunction(cls.__init__) and not is_made_for_you:
        calls["__init__"] = cls.__init__
    return _object({name: _parameters(each) for name, each in calls.items()})


def _parameters(function):
    """A parameter goes by its name if a caller can name it, and by its place if a caller can leave the name out."""
    hints, found, required = get_type_hints(function), {}, []
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters, 1):
        hint = hints.get(each.name, Any)
        if get_origin(hint) is Unpack:
            (options,) = get_args(hint)
            found |= {name: _type(option) for name, option in get_type_hints(options).items()}
            required += sorted(options.__required_keys__)
        elif each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            found["*" if each.kind is each.VAR_POSITIONAL else "**"] = _type(hint)
        else:
            name = f"argument {place}" if each.kind is each.POSITIONAL_ONLY else each.name
            has_default = each.default is not each.empty
            found[name] = _type(hint) | ({"default": repr(each.default)} if has_default else {})
            required += [] if has_default else [name]
            if each.kind is each.POSITIONAL_OR_KEYWORD:
                found[f"argument {place}"] = {"const": name}
    return _object(found, required)


def _gives(cls):
    found = {name: _member(each) for name, each in _members(cls).items()}
    if _is_a_result(cls):
        found |= {name: _type(hint) for name, hint in get_type_hints(cls).items()}
    if issubclass(cls, KeepwellError) and inspect.isfunction(cls.__init__):
        names = inspect.signature(cls).parameters
        made = cls(**{name: value for name, value in ERROR_ARGUMENTS.items() if name in names})
        found |= {name: _type(type(value)) for name, value in vars(made).items() if not name.startswith("_")}
    return found


def _member(member):
    if isinstance(member, property):
        return _type(get_type_hints(member.fget).get("return", Any))
    if not inspect.isroutine(member):
        return _type(type(member))
    result = _type(get_type_hints(member).get("return", Any))
    # A blocking iterator carries the annotations of the asynchronous one that it wraps.
    result |= {"type": "Iterator"} if inspect.isgeneratorfunction(member) else {}
    return {"type": "coroutine" if inspect.iscoroutinefunction(member) else "method", "properties": {"result": result}}


def _type(hint):
    origin, parts = get_origin(hint), get_args(hint)
    if hint is Any:
        return {}
    if origin in (Union, UnionType):
        return {"anyOf": [_type(each) for each in parts]}
    if origin is Literal:
        return _type(type(parts[0])) | {"enum": list(parts)}
    if isinstance(hint, list):  # The parameters of a Callable.
        return _type(tuple[*hint])
    name = JSON_TYPES.get(hint) or getattr(origin or hint, "__name__", repr(hint))
    return {"type": name} | ({"properties": {f"[{n}]": _type(each) for n, each in enumerate(parts)}} if parts else {})
