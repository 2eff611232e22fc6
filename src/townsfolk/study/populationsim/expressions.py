"""Control expressions, translated from their syntax tree into polars. None is ever run as Python."""

import ast
import math
import operator
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from townsfolk.errors import InputError, suggest

MAX_LENGTH = 10_000
Kind = Literal["condition", "number", "text"]

_COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_LOGIC = {ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor}
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_ALLOWED = (
    "An expression may use table.column, numbers, quoted text, np.inf, comparisons, & | ^ ~, + - * / // %, "
    ".isin([...]), .between(low, high), .isna(), .notna() and .fillna(value)."
)


@dataclass(frozen=True)
class Term:
    """A value for each row. A missing number or text is null, and a condition is never missing."""

    expr: pl.Expr
    kind: Kind
    why_text: str = ""  # A sentence naming the cell that keeps a column from being numbers.

    @property
    def number(self) -> pl.Expr:
        return self.expr.cast(pl.Float64)


@dataclass(frozen=True)
class Translator:
    """Gives an expression the meaning that it has in pandas."""

    table: str
    columns: Collection[str]
    column: Callable[[str], Term]
    where: str  # The file and row, for messages.

    def translate(self, text: str) -> Term:
        if len(text) > MAX_LENGTH:
            raise InputError(f"{self.where}: the expression is over {MAX_LENGTH:,} characters. Shorten it.")
        try:
            tree = ast.parse(text.strip(), mode="eval").body
            term = self._term(tree)
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
            raise InputError(f"{self.where}: {text[:80]!r} cannot be parsed. {_ALLOWED}") from None
        if term.kind == "text":
            raise self._error(tree, "is text. A control needs a condition or a number.")
        return term

    def _error(self, node: ast.AST, problem: str = f"is not allowed. {_ALLOWED}") -> InputError:
        return InputError(f"{self.where}: `{ast.unparse(node)[:120]}` {problem}")

    def _term(self, node: ast.expr) -> Term:
        match node:
            case ast.Attribute(ast.Name(table), name) | ast.Subscript(
                ast.Name(table), ast.Constant(str(name))
            ) if table == self.table:
                if name not in self.columns:
                    raise self._error(node, f"is not a column. {suggest(name, self.columns)}")
                return self.column(name)
            case ast.Attribute(ast.Name("households" | "persons")):
                raise self._error(node, f"is not in {self.table}, which is this control's seed_table.")
            case ast.Compare(left, [op], [right]) if type(op) in _COMPARISONS:
                return self._compare(node, _COMPARISONS[type(op)], self._term(left), self._term(right))
            case ast.Compare(ops=[_, _, *_]):
                raise self._error(node, "chains comparisons. Put each in parentheses: (a > 1) & (a < 5).")
            case ast.BinOp(left, op, right) if type(op) in _LOGIC:
                return Term(_LOGIC[type(op)](self._condition(left), self._condition(right)), "condition")
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return self._calculate(node, self._numeric(left), self._numeric(right))
            case ast.UnaryOp(ast.Invert(), operand):
                return Term(~self._condition(operand), "condition")
            case ast.UnaryOp(ast.USub(), operand):
                return Term(-self._numeric(operand).number, "number")
            case ast.Call(ast.Attribute(subject, method), arguments, []):
                return self._call(node, subject, method, arguments)
        value = self._literal(node)
        if isinstance(value, bool):
            return Term(pl.lit(value), "condition")
        return Term(pl.lit(value), "text" if isinstance(value, str) else "number")

    def _literal(self, node: ast.expr) -> bool | float | str:
        match node:
            case ast.Constant(bool(value) | str(value)):
                return value
            case ast.Constant(int(number) | float(number)):
                return float(number)
            case ast.Attribute(ast.Name("np"), "inf"):
                return math.inf
            case ast.UnaryOp(ast.USub(), operand) if isinstance(positive := self._literal(operand), float):
                return -positive
        raise self._error(node)

    def _condition(self, node: ast.expr) -> pl.Expr:
        if (term := self._term(node)).kind != "condition":
            raise self._error(node, "is not a condition. Compare it, in parentheses: (a == 1) & (b == 2).")
        return term.expr

    def _numeric(self, node: ast.expr) -> Term:
        if (term := self._term(node)).kind == "text":
            raise self._error(node, f"is text, and is used as a number. {term.why_text}".strip())
        return term

    def _alike(self, node: ast.expr, *terms: Term) -> list[pl.Expr]:
        if len({term.kind == "text" for term in terms}) > 1:
            why = "".join(term.why_text for term in terms) or "Check the quotes, and the column's type."
            raise self._error(node, f"mixes text with a number. {why}")
        return [term.expr if term.kind == "text" else term.number for term in terms]

    def _compare(self, node: ast.expr, test: Callable[[Any, Any], Any], left: Term, right: Term) -> Term:
        # A missing value differs from everything, and is neither above nor below anything.
        return Term(test(*self._alike(node, left, right)).fill_null(test is operator.ne), "condition")

    def _calculate(self, node: ast.BinOp, left: Term, right: Term) -> Term:
        if left.kind == right.kind == "condition":
            if not isinstance(node.op, ast.Add | ast.Mult):
                raise self._error(node)
            either = isinstance(node.op, ast.Add)  # In pandas, True + True is True.
            return Term(left.expr | right.expr if either else left.expr & right.expr, "condition")
        return Term(_ARITHMETIC[type(node.op)](left.number, right.number).fill_nan(None), "number")

    def _call(self, node: ast.Call, subject: ast.expr, method: str, arguments: list[ast.expr]) -> Term:
        match method, arguments:
            case ("isna" | "isnull", []):
                return Term(self._term(subject).expr.is_null(), "condition")
            case ("notna" | "notnull", []):
                return Term(self._term(subject).expr.is_not_null(), "condition")
            case ("isin", [ast.List(items) | ast.Tuple(items) | ast.Set(items)]):
                values = [self._literal(item) for item in items]
                value, *_ = self._alike(node, self._term(subject), *map(self._term, items))
                choices = [item if isinstance(item, str) else float(item) for item in values]
                return Term(value.is_in(choices).fill_null(False), "condition")
            case ("between", [_, _]):
                value, low, high = self._alike(node, *map(self._term, [subject, *arguments]))
                return Term(((value >= low) & (value <= high)).fill_null(False), "condition")
            case ("fillna", [filler]):
                term = self._term(subject)
                value, default = self._alike(node, term, self._term(filler))
                return term if term.kind == "condition" else Term(value.fill_null(default), term.kind)
        raise self._error(node)
