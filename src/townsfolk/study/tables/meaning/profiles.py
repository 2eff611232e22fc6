"""A community profile lists many topics in one column. Its tables of built-in variables are picked out."""

import re

from townsfolk.errors import listed
from townsfolk.study.tables.block import Block, Field, Log
from townsfolk.study.tables.labels.facets import describe
from townsfolk.study.tables.labels.words import variables_in

# The US Census Bureau heads a topic in capitals, and Statistics Canada with its total.
_HEADING = re.compile(r"(?:^|!!)(?:([A-Z][A-Z ,]{3,})(?=!!)|Total - (.+?)(?: - \d+ ?%[^!]*)?(?=!!|$))")
_FEWEST_OTHER_TOPICS = 3
_MOST_ROWS = 20_000


def split_profile(block: Block, log: Log) -> list[Block]:
    """A block for each topic that is a built-in variable and nothing more, or none if this is no profile."""
    for field in (field for field in block.fields if len(field) <= _MOST_ROWS):
        topics = [found[1] or found[2] if (found := _HEADING.search(text)) else "" for text in field.texts]
        unread = [t for t in dict.fromkeys(topics) if "rest" in describe(t) or (t and not variables_in(t))]
        read = [topic for topic in dict.fromkeys(topics) if topic and topic not in unread]
        if read and sum("statistic" not in describe(topic) for topic in unread) >= _FEWEST_OTHER_TOPICS:
            log.notes.append(f"Only {listed(read)} is read of this profile, and not {listed(unread, 2)}.")
            return [_keep_topic(block, field, [each == topic for each in topics]) for topic in read]
    return []


def _keep_topic(block: Block, field: Field, chosen: list[bool]) -> Block:
    """Where only a few wide bands are also given by sex, the ages and the sexes are a table each."""
    said = [
        describe(text if keep else "", "age").keys() for text, keep in zip(field.texts, chosen, strict=True)
    ]
    crossed = [{"age", "sex"} <= facets for facets in said]
    if 2 * sum(crossed) < sum("age" in facets for facets in said):
        chosen = [keep and not both for keep, both in zip(chosen, crossed, strict=True)]
    return block.keep(field.axis, field.where(chosen))
