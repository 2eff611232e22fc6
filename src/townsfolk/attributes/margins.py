"""What a cross-table says about the variables that are settled before its attribute is."""

from dataclasses import replace

from townsfolk.attributes.scope import Scope
from townsfolk.people.derived import IN_A_HOUSEHOLD
from townsfolk.study.study import Attribute
from townsfolk.study.target import Target


def margin(table: Target, attribute: Attribute, scope: Scope) -> Target | None:
    """The table summed over an attribute, or None where that would not be a table of known units."""
    name, universe = attribute.name, table.universe + scope.groups[0]
    if (table.unit, attribute.unit) == ("person", "household"):
        universe += (IN_A_HOUSEHOLD,)
    axes = tuple(i for i, dimension in enumerate(table.dimensions) if name in dimension.variables)
    kept = tuple(dimension for i, dimension in enumerate(table.dimensions) if i not in axes)
    tangled = any(c.variable == name for c in table.universe) or any(
        table.dimensions[i].variables != {name} for i in axes
    )
    if table.of or tangled or scope.partial or len(scope.groups) > 1:
        return None
    if len(kept) <= table.given or min(axes) < table.given:
        return None
    values = table.values.reshape(-1, *table.shape).sum(axis=tuple(axis + 1 for axis in axes))
    return replace(
        table,
        name=f"_{table.name.lstrip('_')} without {name}",
        dimensions=kept,
        values=values.reshape(len(values), -1),
        universe=tuple(dict.fromkeys(universe)),
    )
