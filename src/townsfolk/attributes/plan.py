"""From a study to the steps that give out its attributes. All that can be asked of the user is asked here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from townsfolk.attributes.effects import Effect, on_values
from townsfolk.attributes.engine.step import GIVEN, WORKERS, Step
from townsfolk.attributes.knowledge.reading import GROWN_UP, Reading, read
from townsfolk.attributes.knowledge.subject import Subject
from townsfolk.attributes.knowledge.topics import TOPICS, usual_effects, usual_shape
from townsfolk.attributes.margins import margin
from townsfolk.attributes.outcomes import Outcomes
from townsfolk.attributes.scope import Census, Scope, find_scope, usual_pyramid
from townsfolk.errors import InputError
from townsfolk.people.categories import Dimension
from townsfolk.people.derived import BUILT_IN_VARIABLES
from townsfolk.people.rules import Requirement
from townsfolk.study.study import Attribute, Study
from townsfolk.study.target import Target


@dataclass(frozen=True, eq=False)
class Plan:
    steps: tuple[Step, ...] = ()
    subjects: tuple[Subject, ...] = ()  # One for each step.
    margins: tuple[Target, ...] = ()  # What the attributes' tables ask of the households that are chosen.


def given_variables(study: Study) -> frozenset[str]:
    """Those that the study's households come with."""
    return study.sample.pool.variables if study.sample else BUILT_IN_VARIABLES


def plan_attributes(study: Study) -> Plan:
    """For every attribute that the study's households will not come with."""
    known = set(given_variables(study))
    attributes = [attribute for attribute in study.attributes if attribute.name not in known]
    if not attributes:
        return Plan()
    tables = [table for table in study.targets if not table.variables <= known]
    rules = [r for r in study.rules.declared if isinstance(r, Requirement) and not r.variables <= known]
    sources: list[Target | Requirement] = [*tables, *rules]
    conditions = [c for source in sources for c in source.conditions]
    conditions += [c for attribute in attributes for c in attribute.applies_to or ()]
    outcomes = {a.name: Outcomes.of(a, conditions) for a in attributes}
    readings = {a.name: read(a, outcomes[a.name]) for a in attributes}
    attributes = _in_order(attributes, readings, tables)
    _check_variables(tables, known | set(outcomes), attributes)

    # Backwards, since a table of two attributes leaves its margin to the earlier one.
    census, subjects, owned = Census(study), {}, {}
    for attribute in reversed(attributes):
        name = attribute.name
        mentions = [t for t in (*study.targets, *(t for t in tables if t.internal)) if name in t.variables]
        subjects[name] = _subject(attribute, outcomes[name], readings[name], mentions, census)
        owned[name] = [table for table in tables if name in table.variables]
        margins = (margin(table, attribute, subjects[name].scope) for table in owned[name])
        needed = [m for m in margins if m and _is_safe(m, subjects[name], study, known)]
        tables = [table for table in tables if name not in table.variables] + needed

    steps, earlier = [], dict[str, Subject]()
    pyramid = usual_pyramid() if census.pyramid is None else census.pyramid
    for attribute in attributes:
        name, subject = attribute.name, subjects[attribute.name]
        known.add(name)
        own_rules = [rule for rule in rules if name in rule.variables and rule.variables <= known]
        _check_units(attribute, [*owned[name], *own_rules])
        if subject.reading.topic in GROWN_UP and "age" not in known and attribute.applies_to is None:
            raise InputError(
                f"The sample has no ages, so townsfolk cannot tell who is too young for {name}. Name its "
                f"column of ages under [sample] in study.toml, or set applies_to under [attributes.{name}]."
            )
        effects = [effect.within(known) for effect in usual_effects(subject, earlier, pyramid)]
        counts_workers = subject.reading.topic in ("employment", "job") and WORKERS not in known
        steps.append(
            Step(
                attribute=attribute,
                outcomes=subject.outcomes,
                scope=subject.scope.groups,
                effects=(
                    *effects,
                    Effect((), on_values(np.ones(len(subject.shares)), subject.scope.partial)),
                ),
                tables=(*owned[name], *_coverage(attribute, subject.scope, owned[name], study)),
                rules=tuple(own_rules),
                working=subject.working if counts_workers else (),
            )
        )
        known |= {WORKERS} if steps[-1].working else set()
        earlier.setdefault(subject.reading.topic or "", subject)
    if not any(WORKERS in step.variables for step in steps):
        steps = [replace(step, working=()) for step in steps]
    return Plan(tuple(steps), tuple(subjects[a.name] for a in attributes), tuple(tables))


def _subject(
    attribute: Attribute, outcomes: Outcomes, reading: Reading, tables: Sequence[Target], census: Census
) -> Subject:
    scope = find_scope(attribute, reading, tables, census)
    if reading.unread.all():
        reading = reading if reading.topic in GROWN_UP else replace(reading, topic=None)
    shape = usual_shape(reading, outcomes, tables)
    shares = outcomes.tabled(tables, shape)
    return Subject(
        outcomes=outcomes,
        reading=reading,
        scope=scope,
        shares=shape if shares is None else shares,
        tabled=shares is not None,
    )


def _in_order(
    attributes: Sequence[Attribute], readings: Mapping[str, Reading], tables: Sequence[Target]
) -> list[Attribute]:
    """By topic, but each after those that say whom it applies to, or that its mean is taken by."""
    places = {topic: place for place, topic in enumerate(TOPICS)}
    waiting = sorted(attributes, key=lambda a: places.get(readings[a.name].topic or "", len(places)))
    needs = {a.name: {c.variable for c in a.applies_to or ()} for a in attributes}
    wishes: dict[str, set[str]] = {name: set() for name in needs}
    for table in tables:
        universe = {condition.variable for condition in table.universe}
        for name in table.variables.intersection(needs) - universe:
            wishes[name] |= table.variables - {name} if table.of == name else universe
    ordered: list[Attribute] = []
    while waiting:
        names = {attribute.name for attribute in waiting}
        ready = [attribute for attribute in waiting if names.isdisjoint(needs[attribute.name])]
        if not ready:
            raise InputError(
                f"In study.toml, the applies_to of {' and '.join(sorted(names))} rest on one another. "
                "Say whom one of them applies to by other variables."
            )
        ordered.append(next((a for a in ready if names.isdisjoint(wishes[a.name])), ready[0]))
        waiting.remove(ordered[-1])
    return ordered


def _check_variables(
    tables: Sequence[Target], known: Collection[str], attributes: Sequence[Attribute]
) -> None:
    for table in tables:
        if missing := sorted(table.variables - set(known)):
            raise InputError(
                f"{table.source} needs {missing[0]}, which the sample lacks. Add it, or remove the table."
            )
        if any(attribute.name == table.of and attribute.values for attribute in attributes):
            raise InputError(
                f"{table.source} takes the {table.measure} of {table.of}, which has categories. To make it a "
                f"number, give it a `min` and a `max` under [attributes.{table.of}] in study.toml."
            )


def _check_units(attribute: Attribute, sources: Sequence[Target | Requirement]) -> None:
    for source in sources:
        if attribute.unit == "person" and source.unit != "person":
            where = source.source if isinstance(source, Target) else f"The rule {source.name}"
            raise InputError(
                f"{where} is about each {source.unit.replace('_', ' and ')}, but {attribute.name} is a "
                "person's. For the heads of households, make it a table of persons in study.toml, with "
                'unit = "person" and universe = { relationship = "Head" }.'
            )


def _is_safe(table: Target, subject: Subject, study: Study, structure: Collection[str]) -> bool:
    """A margin that may cover only part of its universe must not bend the households that are chosen."""
    if not table.variables <= set(structure) or subject.scope.counted:
        return True
    told = frozenset[str]().union(*(t.variables for t in study.targets if t.variables <= set(structure)))
    return subject.reading.topic != "job" and told.isdisjoint(table.variables)


def _coverage(attribute: Attribute, scope: Scope, tables: Sequence[Target], study: Study) -> list[Target]:
    """Shares say nothing of how many units have a value, so the share marked "Does not apply" has to."""
    if not (scope.partial and attribute.outside and tables) or any(t.measure == "count" for t in tables):
        return []
    table = min(tables, key=lambda t: study.zones.depth(t.level))
    values = np.tile([attribute.outside, 1 - attribute.outside], (len(table.zones), 1))
    dimensions = (Dimension.of_bands(GIVEN, [0, 1]),)
    return [
        replace(table, name=GIVEN, dimensions=dimensions, values=values, measure="share", of=None, given=0)
    ]
