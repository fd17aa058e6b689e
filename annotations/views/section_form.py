"""A form for any section of the definition, made from its fields. The definition does all the checking."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any

from django import forms

from annotations.definition.errors import Place, Problem
from annotations.fields import Section


@cache
def _schemas(section: type[Section]) -> dict[str, dict[str, Any]]:
    """Each field's JSON schema, with “or nothing” taken off."""
    properties = section.model_json_schema()["properties"]
    return {name: schema.get("anyOf", [{}])[0] | schema for name, schema in properties.items()}


class SectionForm(forms.Form):
    def __init__(
        self,
        section: type[Section],
        names: Iterable[str],
        values: Mapping[str, Any],
        sent: Any,
        *,
        fixed: Collection[str] = (),
        show_values: bool = False,
    ) -> None:
        """`show_values` writes every option as `value = label`, so that only its label changes."""
        super().__init__(sent)
        self.offered: dict[str, list[str]] = {}
        self.schemas = {name: _schemas(section)[name] for name in names}
        for name, schema in self.schemas.items():
            field = self.fields[name] = _field(schema)
            field.label, field.help_text = schema["title"], schema.get("description", "")
            field.initial = _as_text(values.get(name, schema.get("default")), show_values)
            field.disabled = name in fixed

    def offer(self, name: str, choices: Iterable[str], *, blank: str | None = None) -> list[str]:
        """Turn a text field into a list to choose from; with no `blank` label, into tick boxes."""
        old = self.fields[name]
        # What is stored stays on offer: a study file may spell a column's name in other capitals.
        self.offered[name] = list(dict.fromkeys([*choices, *(old.initial or "").splitlines()]))
        pairs = [(choice, choice) for choice in self.offered[name]]
        new: forms.Field
        if blank is None:
            new = forms.MultipleChoiceField(
                choices=pairs, widget=forms.CheckboxSelectMultiple, required=False
            )
            new.initial = old.initial.splitlines()
        else:
            new = forms.ChoiceField(choices=[("", blank), *pairs], initial=old.initial, required=False)
        new.label, new.help_text, new.disabled = old.label, old.help_text, old.disabled
        self.fields[name] = new
        return self.offered[name]

    def clean(self) -> None:
        for name, schema in self.schemas.items():
            if isinstance(text := self.cleaned_data.get(name), str):
                try:
                    self.cleaned_data[name] = _from_text(text.replace("\r\n", "\n"), schema)
                except forms.ValidationError as error:
                    self.add_error(name, error)

    def applied_to(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """`values` with this form's changes. A field left blank goes back to its default."""
        entered = {name: self.cleaned_data[name] for name in self.schemas if not self.fields[name].disabled}
        return {name: value for name, value in {**values, **entered}.items() if value is not None}

    def show(self, problems: Iterable[Problem], place: Place) -> None:
        """Put each problem beside its field, or above the form if it is not about a field at `place`."""
        for problem in problems:
            inside = problem.place[len(place) :] if problem.place[: len(place)] == place else None
            sentence = f"{problem.cause[0].upper()}{problem.cause[1:].rstrip('.')}."
            if inside and inside[0] in self.fields:
                if sentence not in self.errors.get(str(inside[0]), ()):
                    self.add_error(str(inside[0]), sentence)
            else:
                self.add_error(None, sentence if inside == () else str(problem))


def _field(schema: Mapping[str, Any]) -> forms.Field:
    if schema["type"] == "boolean":
        return forms.BooleanField(required=False)
    if "enum" in schema:
        labels = schema.get("x-labels") or map(str.capitalize, schema["enum"])
        return forms.ChoiceField(choices=list(zip(schema["enum"], labels, strict=True)))
    if schema["type"] in ("object", "array") or schema.get("format") == "multiline":
        return forms.CharField(required=False, widget=forms.Textarea({"rows": 6, "dir": "auto"}))
    numeric = schema["type"] in ("integer", "number")
    return forms.CharField(
        required=False, widget=forms.TextInput({"class": "short"} if numeric else {"dir": "auto"})
    )


def _as_text(value: Any, show_values: bool) -> Any:
    if isinstance(value, dict):
        lines = (
            str(key)
            if not label or (key == label and "=" not in label and not show_values)
            else f"{key} = {label}"
            for key, label in value.items()
        )
        return "\n".join(" ".join(line.split()) for line in lines)
    if isinstance(value, list):
        return "\n".join(" ".join(each.split()) for each in value)
    return f"{value:g}" if isinstance(value, float) and float(f"{value:g}") == value else value


def _from_text(text: str, schema: Mapping[str, Any]) -> Any:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if not lines:
        return None
    if schema["type"] == "array" or (schema["type"] == "object" and "=" not in text):
        return lines
    if schema["type"] != "object":
        return text
    pairs = [line.partition("=") for line in lines]
    options = {key.strip(): (label if sign else key).strip() for key, sign, label in pairs}
    if len(options) < len(lines):
        raise forms.ValidationError("Two lines have the same value.")
    return options
