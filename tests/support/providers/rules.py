"""Rules that several providers share."""


class Broken(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Broken(message)


def only_fields(value, *allowed):
    require(value.keys() <= set(allowed), f"Unknown parameter: {value.keys() - set(allowed)}")


def strict_schema(schema):
    require(schema.get("additionalProperties") is False, "strict: additionalProperties must be false")
    require(set(schema.get("required", ())) == schema["properties"].keys(), "strict: every property must be required")


def gemini_schema(schema):
    only_fields(schema, "type", "description", "enum", "items", "properties", "required", "nullable", "format")
    require(isinstance(schema["type"], str), "type: must not be a list")
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        gemini_schema(inner)
