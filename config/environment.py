"""Reading settings, with errors that name the variable and never repeat its value."""

import os
import warnings
from typing import Any

import environ  # type: ignore[import-untyped]

from memory.errors import SetupError

EXPECTED = {int: "a whole number", float: "a number"}


class Environment(environ.Env):  # type: ignore[misc]
    def get_value(self, var: str, cast: Any = None, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().get_value(var, cast, *args, **kwargs)
        except ValueError:
            raise SetupError(f"{var} must be {EXPECTED.get(cast, 'well formed')}.") from None

    def count(self, var: str, default: int) -> int:
        value: int = self.int(var, default=default)
        if value < 1:
            raise SetupError(f"{var} must be at least 1.")
        return value

    def database(self, default: str) -> dict[str, Any]:
        url = os.environ.get("DATABASE_URL") or default
        try:
            with warnings.catch_warnings(action="ignore"):
                database: dict[str, Any] = self.db_url_config(url)
        except (ValueError, TypeError):
            database = {}
        if database.get("ENGINE") != "django.db.backends.postgresql" or not database["NAME"]:
            raise SetupError("DATABASE_URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE.")
        return database
