"""Jinja expressions that can reach nothing but the matrix, and cannot grow without bound."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from typing import Any

from jinja2 import TemplateSyntaxError, Undefined, nodes
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from gridci.common import limits, names
from gridci.common.diagnostics import suggest
from gridci.expand.values import AxisValue, Shell, TemplateProblem, Unset, as_condition, as_text, size_of

_TEXT_METHODS = ("startswith", "endswith", "lower", "upper", "strip", "split", "removeprefix", "removesuffix")
_CONDITIONS: dict[type[nodes.Node], str] = {
    nodes.CondExpr: "test",
    nodes.Not: "node",
    nodes.And: "left",
    nodes.Or: "left",
}


def _bounded(size: int) -> None:
    limits.enforce(size, limits.TEXT_CHARACTERS, "characters in one value", None)


def _items(value: object) -> list[Any]:
    if isinstance(value, Unset):
        value.refuse()
    return list(value) if isinstance(value, list | tuple) else [value]


def _join(value: object, separator: object = "") -> str:
    parts, between = [as_text(item) for item in _items(value)], as_text(separator)
    _bounded(sum(map(len, parts)) + len(between) * (len(parts) - 1))
    return between.join(parts)


def _replace(value: object, old: object, new: object) -> str:
    text, old, new = as_text(value), as_text(old), as_text(new)
    _bounded(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


def _quote(value: object) -> str:
    """A carriage return must not end a line, where step.sh would take it for a Windows line ending."""
    return shlex.quote(as_text(value)).replace("\r\n", "\r''\n")


def _whole_number(value: object) -> int:
    if not re.fullmatch(r"-?[0-9]{1,18}", as_text(value)):
        raise TemplateProblem(f"`{value}` is not a whole number")
    return int(as_text(value))


def _default(value: object, otherwise: object = "", when_false: bool = False) -> object:
    return otherwise if _is_unset(value) or (when_false and not value) else value


def _is_unset(value: object) -> bool:
    return value is None or isinstance(value, Undefined)


_FILTERS: dict[str, Callable[..., object]] = {
    "quote": lambda value: Shell(_join([_quote(item) for item in _items(value)], " ")),
    "raw": lambda value: Shell(as_text(value)),
    "default": _default,
    "d": _default,
    "join": _join,
    "replace": _replace,
    "int": _whole_number,
    "string": as_text,
    "lower": lambda value: as_text(value).lower(),
    "upper": lambda value: as_text(value).upper(),
    "capitalize": lambda value: as_text(value).capitalize(),
    "title": lambda value: as_text(value).title(),
    "trim": lambda value: as_text(value).strip(),
    "slug": lambda value: names.slug(as_text(value)),
    "length": len,
    "first": lambda value: _items(value)[0],
    "last": lambda value: _items(value)[-1],
    "min": lambda value: min(_items(value)),
    "max": lambda value: max(_items(value)),
    "sort": lambda value: sorted(_items(value)),
}
_TESTS: dict[str, Callable[..., bool]] = {
    "defined": lambda value: not _is_unset(value),
    "undefined": _is_unset,
    "none": _is_unset,
    "string": lambda value: isinstance(value, str),
    "true": lambda value: value is True,
    "false": lambda value: value is False,
}


class Sandbox(SandboxedEnvironment):
    """Lookups go by an allow-list: attributes from the file, and a few methods of text."""

    intercepted_binops = frozenset(("+", "-", "*", "/", "//", "%", "**", "~"))

    def __init__(self) -> None:
        super().__init__(optimized=False)
        self.globals.clear()
        self.filters = {name: self._counting(function) for name, function in _FILTERS.items()}
        self.filters |= {"_condition": as_condition, "_counted": self.counted}
        self.tests = dict(_TESTS)
        self._characters = 0

    def counted(self, value: object) -> object:
        """Every value that an expression reads or makes passes through here."""
        _bounded(size := size_of(value))
        self._characters += size
        limits.enforce(self._characters, limits.RENDERED_CHARACTERS, "characters in computed values", None)
        return value

    def _counting(self, function: Callable[..., object]) -> Callable[..., object]:
        return lambda *arguments, **named: self.counted(function(*arguments, **named))

    def prepare(self, source: str) -> tuple[Callable[..., object], set[str]]:
        """The compiled expression, and the names that it reads."""
        try:
            parser = Parser(self, self._with_versions_as_text(source), state="variable")
            tree = nodes.Template([nodes.Assign(nodes.Name("result", "store"), parser.parse_expression())])
            if not parser.stream.eos:
                raise TemplateSyntaxError(f"unexpected `{parser.stream.current.value}`", 1)
            self._check_and_guard(tree)
            tree.set_lineno(1).set_environment(self)
            template = self.from_string(tree)
        except TemplateSyntaxError as failure:
            reason = re.sub(r" at [0-9]+$", "", str(failure.message)).replace("'end of template'", "end")
            hint = "the operators are `==`, `!=`, `<`, `>`, `in`, `and`, `or` and `not`"
            raise TemplateProblem(f"invalid expression: {reason}", hint) from None
        except (RecursionError, SyntaxError, MemoryError, ValueError):
            raise TemplateProblem("this expression is nested too deeply", "split it over `vars`") from None

        def evaluate(variables: dict[str, object]) -> object:
            context = template.new_context(variables)
            for _ in template.root_render_func(context):
                pass
            return self.counted(context.vars["result"])

        return evaluate, {name.name for name in tree.find_all(nodes.Name) if name.ctx == "load"}

    def _with_versions_as_text(self, source: str) -> str:
        """Python would read the 3.10 of `python >= 3.10` as 3.1."""
        return re.sub(
            r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?<![\w.])([0-9]+(?:\.[0-9]+)+)(?![\w.])""",
            lambda found: f"'{found[1]}'" if found[1] else found[0],
            source,
        )

    def _check_and_guard(self, tree: nodes.Template) -> None:
        for kind, what, known in ((nodes.Filter, "filter", _FILTERS), (nodes.Test, "test", _TESTS)):
            for use in tree.find_all(kind):
                if use.name not in known:
                    raise TemplateProblem(f"unknown {what} `{use.name}`", suggest(use.name, known))
        if any(re.search("[\x00\ud800-\udfff]", str(each.value)) for each in tree.find_all(nodes.Const)):
            raise TemplateProblem("this holds a character that no shell can pass on")
        # Jinja's own `~` would print lists and None as Python does, and knows no size limit.
        for concat in list(tree.find_all(nodes.Concat)):
            concat.nodes = [nodes.Filter(nodes.List(concat.nodes), "join", [], [], None, None)]
        for item in list(tree.find_all(nodes.Getitem)):
            if isinstance(item.arg, nodes.Slice):  # which bypasses `getitem`
                item.node = nodes.Filter(item.node, "_counted", [], [], None, None)
        for branch in list(tree.find_all(tuple(_CONDITIONS))):
            field = _CONDITIONS[type(branch)]
            setattr(branch, field, nodes.Filter(getattr(branch, field), "_condition", [], [], None, None))
            if isinstance(branch, nodes.And):
                branch.right = nodes.Filter(branch.right, "_condition", [], [], None, None)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Unset):
            return obj
        if isinstance(obj, AxisValue) and attribute in obj.known_attributes:
            if obj.attributes.get(attribute) is not None:
                return obj.attributes[attribute]
            hint = f"give every value of `{obj.axis}` one, or add `| default(...)`"
            return Unset(f"the value `{obj}` has no attribute `{attribute}`", hint)
        if isinstance(obj, str) and attribute == "replace":
            return self._counting(lambda old, new: _replace(obj, old, new))
        if isinstance(obj, str) and attribute in _TEXT_METHODS:
            return self._counting(getattr(obj, attribute))
        if isinstance(obj, AxisValue):
            hint = suggest(attribute, sorted(obj.known_attributes), "its values have no attributes")
            raise TemplateProblem(f"the axis `{obj.axis}` has no attribute `{attribute}`", hint)
        if isinstance(obj, dict):
            if attribute in obj:
                return obj[attribute]
            return Unset(f"this mapping has no key `{attribute}`", suggest(attribute, obj))
        raise TemplateProblem(f"this value has no attribute `{attribute}`")

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(argument, int) and isinstance(obj, str | list | tuple):
            if not -len(obj) <= argument < len(obj):
                raise TemplateProblem(f"this has no item {argument}", "items count from 0")
            return obj[argument]
        return argument if isinstance(argument, Unset) else self.getattr(obj, as_text(argument))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int | float) and isinstance(right, int | float) and operator != "**":
            result = self.binop_table[operator](left, right)
            if abs(result) < 10**18:
                return result
        elif operator == "**" and isinstance(left, int) and isinstance(right, int):
            if abs(right) * abs(left).bit_length() <= 120:
                return left**right
        elif operator == "+" and isinstance(left, list) and isinstance(right, list):
            return self.counted(left + right)
        elif operator == "+" and isinstance(left, str | Unset) and isinstance(right, str | Unset):
            return self.counted(_join([left, right]))
        else:
            if operator == "*" and isinstance(left, str | list) and isinstance(right, int):
                _bounded(len(left) * right)
            raise TemplateProblem(f"`{operator}` needs numbers, and values are text", "convert with `| int`")
        raise TemplateProblem("this number is too large")
