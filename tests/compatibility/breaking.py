"""The changes from one schema to the next that could break a program written against the first."""

import re
from dataclasses import dataclass, field
from math import inf

METHODS = ("get", "put", "post", "patch", "delete")
CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
RULES = ("pattern", "multipleOf", "uniqueItems", "format")
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object", list: "array"}
# Programs branch on these fields, so the same request must get the same value.
DECISIVE = re.compile(
    r"status|code|error|scope|outcome|action|replayed|type|event|event_type|content-type|uri|mimeType|\w+Hint"
)
INSTANT = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)")


def in_api(old, new):
    found = []
    for path, item in old["paths"].items():
        for method in (each for each in METHODS if each in item):
            where, now = f"{method.upper()} {path}", new["paths"].get(path, {}).get(method)
            found += _in_operation(old, new, item[method], now, where) if now else [f"{where}: removed"]
    return found


def in_input(old, new):
    return Comparison(old, new, is_input=True).of(old, new, "")


def in_output(old, new):
    return Comparison(old, new, is_input=False).of(old, new, "")


def in_client(old, new):
    return list(dict.fromkeys(in_input(old["takes"], new["takes"]) + in_output(old["gives"], new["gives"])))


def in_tools(old, new):
    gone = [f"{name}: removed" for name in old if name not in new]
    return gone + [f"{name} {each}" for name in old if name in new for each in in_input(old[name], new[name])]


def in_answers(old, new):
    """Compares two answers to the same request."""
    return in_output(_schema_of(old), _schema_of(new))


def _schema_of(value, name=""):
    if value is None:
        return {}  # A null does not tell what its field holds at other times.
    schema = {"type": JSON_TYPES[type(value)]}
    if name == "topics":
        return schema  # How many a text has is a classifier's judgement, like a score.
    if isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        return schema | {"properties": {str(part): _schema_of(each, str(part)) for part, each in parts}}
    if isinstance(value, str) and INSTANT.fullmatch(value):
        return schema | {"format": "date-time"}
    return schema | ({"const": value} if DECISIVE.fullmatch(name) else {})


def _in_operation(old, new, was, now, where):
    sent, answered = Comparison(old, new, is_input=True), Comparison(old, new, is_input=False)
    if was.get("operationId") != now.get("operationId"):
        yield f"{where}: its operationId changed"
    if any(way not in (now.get("security") or [{}]) for way in was.get("security") or [{}]):
        yield f"{where}: a way to authenticate was removed"
    yield from sent.of(_parameters(was), _parameters(now), where)
    before, after = was.get("requestBody", {}), now.get("requestBody", {})
    if after.get("required") and not before.get("required"):
        yield f"{where} body: newly required"
    yield from _in_content(sent, before, after, f"{where} body")
    for status, answer in was["responses"].items():
        if status in now["responses"]:
            yield from _in_content(answered, answer, now["responses"][status], f"{where} {status}")
        elif status.startswith("2"):
            yield f"{where} {status}: removed"


def _parameters(operation):
    named = {f"{each['in']}:{each['name']}": each for each in operation.get("parameters", ())}
    required = [name for name, each in named.items() if each.get("required")]
    return {
        "type": "object",
        "properties": {name: each["schema"] for name, each in named.items()},
        "required": required,
    }


def _in_content(comparison, was, now, where):
    for media, content in was.get("content", {}).items():
        if media in now.get("content", {}):
            yield from comparison.of(content.get("schema", {}), now["content"][media].get("schema", {}), where)
        else:
            yield f"{where}: {media} removed"


def _alternatives(document, schema):
    """The schema as a flat list, each with at most one type, and with no reference at its top."""
    if not isinstance(schema, dict):
        return [{}]
    rest = {name: value for name, value in schema.items() if name not in ("$ref", "anyOf", "oneOf", "allOf")}
    if "$ref" in schema:
        target = document
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        parts = [target]
    elif "allOf" in schema:
        assert len(schema["allOf"]) == 1, "an allOf of several schemas cannot be compared yet"
        parts = schema["allOf"]
    elif isinstance(schema.get("type"), list):
        parts = [{"type": each} for each in rest.pop("type")]
    else:
        parts = schema.get("anyOf") or schema.get("oneOf")
    return [each | rest for part in parts for each in _alternatives(document, part)] if parts else [schema]


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _fits(inner, outer):
    """Whether every value of one's type is of the other's."""
    return outer.get("type") in (None, inner.get("type")) or (inner.get("type"), outer["type"]) == ("integer", "number")


@dataclass
class Comparison:
    """An input must take all that it took. An answer must give all that it gave, in the same types."""

    old: dict
    new: dict
    is_input: bool
    # Schemas may refer to themselves.
    open: list = field(default_factory=list)

    def of(self, was, now, where):
        if (was, now) in self.open:
            return []
        self.open.append((was, now))
        before, after = _alternatives(self.old, was), _alternatives(self.new, now)
        found = []
        if not self.is_input and any(not any(_fits(each, old) for old in before) for each in after):
            found.append(f"{where}: its type changed")
        for old in before:
            heirs = [each for each in after if (_fits(old, each) if self.is_input else _fits(each, old))]
            if heirs:
                found += min((list(self._of_one(old, heir, where)) for heir in heirs), key=len)
            elif self.is_input or old.get("type") != "null":
                found.append(f"{where}: its type changed")
        self.open.pop()
        return list(dict.fromkeys(found))

    def _of_one(self, was, now, where):
        before, after = _values(was), _values(now)
        if before and after:
            yield from (f"{where}: the value {value!r} removed" for value in before if value not in after)
        if self.is_input:
            yield from _narrowed(was, now, where)
        elif "format" in was and was["format"] != now.get("format"):
            yield f"{where}: its format changed"
        for part in ("items", "additionalProperties"):
            if was.get(part) is not False and (isinstance(was.get(part), dict) or isinstance(now.get(part), dict)):
                yield from self.of(was.get(part), now.get(part), f"{where}[]")
        yield from self._of_fields(was, now, where)

    def _of_fields(self, was, now, where):
        fields, before, after = now.get("properties", {}), was.get("required", []), now.get("required", [])
        for name, schema in was.get("properties", {}).items():
            place = f"{where} {name}".strip()
            if name not in fields:
                yield f"{place}: removed"
                continue
            yield from self.of(schema, fields[name], place)
            if not self.is_input and name in before and name not in after:
                yield f"{place}: no longer always there"
        if self.is_input:
            yield from (f"{where} {name}: newly required".strip() for name in after if name not in before)


def _narrowed(was, now, where):
    narrowed = [
        *(name for name in CEILINGS if now.get(name, inf) < was.get(name, inf)),
        *(name for name in FLOORS if now.get(name, -inf) > was.get(name, -inf)),
        *(name for name in RULES if now.get(name) and now[name] != was.get(name)),
        *(["enum"] if _values(now) and not _values(was) else []),
        *(name for name in ["additionalProperties"] if now.get(name) is False and was.get(name) is not False),
    ]
    yield from (f"{where}: {name} narrowed" for name in narrowed)
    if "default" in was and was["default"] != now.get("default"):
        yield f"{where}: its default changed"
