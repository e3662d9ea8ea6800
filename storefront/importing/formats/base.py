"""A format is a declaration of the headers that its fields go by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.core.exceptions import ValidationError

from storefront.importing.cells import column_key

Columns = dict[str, int]  # a field's place in the header


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    fields: Mapping[str, str]  # the headers that each goes by, best first and joined by commas
    required: tuple[str, ...]
    # Below, `a+b` means both together.
    with_any: tuple[str, ...] = ()  # one of these fields tells it from other formats
    unless: str = ""  # headers that rule it out
    signs: str = ""  # headers that only this export has: with one, a missing column is named

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        return {field: _keys(headers) for field, headers in self.fields.items()}

    def columns(self, header: Sequence[str]) -> Columns:
        places = {column_key(name): at for at, name in reversed(list(enumerate(header)))}
        found = {field: [k for k in keys if k in places] for field, keys in self.keys.items()}
        return {field: places[keys[0]] for field, keys in found.items() if keys}

    def suits(self, header: Sequence[str]) -> bool:
        found = self.columns(header).keys()
        told = not self.with_any or any(found >= set(some.split("+")) for some in self.with_any)
        complete = found >= set(self.required) and told
        return (complete or has_any(header, self.signs)) and not has_any(header, self.unless)

    def check(self, columns: Columns) -> None:
        if missing := [field for field in self.required if field not in columns]:
            names = " and ".join(repr(self.fields[field].split(",")[0]) for field in missing)
            raise ValidationError(
                f"{self.title} need a column for {' and '.join(missing)}. Add {names} to the "
                f"file, or name another with --column {missing[0]}=HEADER."
            )


def has_any(header: Sequence[str], headers: str) -> bool:
    keys = set(map(column_key, header))
    return any(keys >= set(map(column_key, h.split("+"))) for h in headers.split(",") if h)


def _keys(headers: str) -> list[str]:
    return [column_key(name) for name in headers.split(",") if name]
