import json
import re
import time
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support.batches import answer_batch
from support.demographer import Demographer, count_asked, home
from support.providers import MODELS

from townsfolk.errors import InputError, ModelError, WaitingForReplies
from townsfolk.llm import Request, open_session
from townsfolk.people.categories import Condition
from townsfolk.people.rules import Rules
from townsfolk.propose.model import planned_requests, write_population
from townsfolk.study.study import Attribute
from townsfolk.study.zones import Zones

COUPLE = home("Head 41 Male", "Spouse 39 Female")
SINGLE = home("Head 73 Female")
CHILD_ALONE = home("Head 16 Male")


class Script:
    """Gives the replies listed, and after them as many couples as are asked for."""

    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def __call__(self, request):
        self.prompts.append(request.prompt)
        reply = self.replies.pop(0) if self.replies else [COUPLE] * count_asked(request)
        return {"households": reply} if isinstance(reply, list) else reply


def write(study, model, folder=None, feedback=True, **settings):
    with open_session(model, folder) as session:
        return write_population(study, session, 1, feedback=feedback, **settings), session.record()


def sizes(written):
    return np.bincount(written.pool.persons["household_id"]).tolist()


def test_each_prompt_shows_the_population_so_far(make_study):
    model = Script([SINGLE] * 10, [COUPLE] * 10)
    written, record = write(make_study(households=23), model)
    assert sizes(written) == [1] * 10 + [2] * 13
    assert record["calls"] == 3
    assert "One-person: 27;" in model.prompts[0]
    assert "One-person: 27/100; Couple: 23/0" in model.prompts[1]
    assert "One-person: 27/50; Couple: 23/50" in model.prompts[2]
    assert "Male: 49/33.3; Female: 51/66.7" in model.prompts[2]
    assert "Most needed: Couple with children" in model.prompts[2]
    assert "exactly 3 households" in model.prompts[2]
    assert [step["step"] for step in written.history] == [10, 20, 23]


def test_open_loop_shows_only_the_targets(make_study):
    model = Script()
    written, record = write(make_study(households=40), model, feedback=False)
    assert (len(written.pool), record["calls"]) == (40, 4)
    assert len(set(model.prompts)) == 1
    assert "current" not in model.prompts[0]


def test_bad_households_go_back_with_a_diagnostic_and_good_ones_are_kept(make_study):
    model = Script([SINGLE, CHILD_ALONE, home("Head 40 Male", "Son 9 Male"), SINGLE])
    written, record = write(make_study(households=4), model)
    assert sizes(written) == [1, 1, 2, 2]
    assert (written.proposed, written.accepted) == (6, 4)
    assert record["errors"] == {"json": 0, "schema": 1, "rule": 1, "api": 0}
    assert re.search(r'"age":16.*rejected: nobody under 18 may live alone', model.prompts[1])
    assert re.search(r'rejected: members/1/relationship: "Son"', model.prompts[1])
    assert count_asked(Request(prompt=model.prompts[1])) == 2


def test_a_household_has_three_attempts_and_then_a_fresh_one_is_ordered(make_study):
    model = Script([SINGLE, CHILD_ALONE], [CHILD_ALONE], [CHILD_ALONE])
    written, _ = write(make_study(households=2), model)
    assert ["rejected" in prompt for prompt in model.prompts] == [False, True, True, False]
    assert sizes(written) == [1, 2]


@pytest.mark.parametrize(
    ("reply", "singles", "kind"),
    [
        ([SINGLE] * 5, 3, "schema"),
        ([SINGLE], 1, "schema"),
        ([SINGLE, None, {"members": []}], 1, "schema"),
        ({"people": []}, 0, "schema"),
        ("", 0, "json"),
        ("I would rather not.", 0, "json"),
        (json.dumps({"households": [SINGLE, SINGLE, COUPLE]})[:-40], 2, "json"),
    ],
)
def test_faulty_replies_are_counted_and_made_good(make_study, reply, singles, kind):
    written, record = write(make_study(households=3), Script(reply))
    assert sizes(written) == [1] * singles + [2] * (3 - singles)
    assert [name for name, count in record["errors"].items() if count] == [kind]


@pytest.mark.parametrize("feedback", [True, False])
def test_a_model_that_writes_nothing_valid_ends_the_run_early(study, feedback):
    model = Script(*[[CHILD_ALONE] * 10] * 100)
    with pytest.raises(ModelError, match=r"no valid household in 3 attempts.*nobody under 18"):
        write(study, model, feedback=feedback)
    assert len(model.prompts) == 3


def test_a_model_that_stops_writing_valid_households_ends_the_run(study):
    with pytest.raises(ModelError, match="no valid household in 12 attempts"):
        write(study, Script([COUPLE] * 10, *[""] * 100))


@pytest.mark.parametrize("people", [1, 7, 250, 251])
def test_a_total_of_people_is_exact(make_study, study, people):
    demographer = Demographer(study)

    def model(request):
        return {"households": [SINGLE]} if "exactly 1 member" in request.prompt else demographer(request)

    written, _ = write(make_study(people=people), model)
    assert len(written.pool.persons) == people


def test_couples_cannot_make_an_odd_total(make_study):
    with pytest.raises(ModelError, match="exactly 7 people"):
        write(make_study(people=7), Script())


def test_the_order_in_which_replies_arrive_changes_nothing(make_study, study, server):
    demographer, populations = Demographer(study), []
    for delays in (iter(range(8)), iter(range(8, 0, -1))):

        def slow(request, delays=delays):
            time.sleep(next(delays) / 100)
            return demographer(request)

        server.respond = slow
        populations.append(write(make_study(households=80), MODELS["openai"], feedback=False)[0].pool.persons)
    assert populations[0].equals(populations[1])


def test_open_loop_takes_one_round_of_batch_files(make_study, tmp_path):
    with pytest.raises(WaitingForReplies):
        write(make_study(households=50), "batch:openai:gpt-4o", tmp_path, feedback=False)
    answer_batch(tmp_path, Script())
    assert (
        len(write(make_study(households=50), "batch:openai:gpt-4o", tmp_path, feedback=False)[0].pool) == 50
    )


WORK = Attribute(name="work", unit="person", values=("Yes", "No"), applies_to=(Condition("age", 16),))
CARS = Attribute(name="cars", unit="household", low=0, high=9, applies_to=())


def family(cars, work, child_work):
    household = home("Child 3 Male", "Head 30 Female", cars=cars)
    household["members"][0]["work"], household["members"][1]["work"] = child_work, work
    return household


def test_a_study_s_attributes_are_written_and_checked(make_study):
    bad = [family(1, "Yes", "Yes"), family(1, None, None), family(12, "No", None)]
    model = Script([family(1, "Yes", None), *bad], [family(0, "No", None)] * 3)
    written, record = write(make_study(households=4, attributes=(WORK, CARS)), model)
    assert "work (of the person): Yes; No. Null unless age is at least 16." in model.prompts[0]
    assert record["errors"] == {"json": 0, "schema": 1, "rule": 2, "api": 0}
    assert written.pool.households["cars"].equals(pl.Series([1, 0, 0, 0]), check_dtypes=True)
    assert written.pool.persons.select("relationship", "work").rows()[:2] == [
        ("Head", "Yes"),
        ("Child", None),
    ]


def test_a_small_model_is_shown_examples_with_the_study_s_attributes(make_study):
    model = Script([family(1, "Yes", None)])
    model.small = True
    write(make_study(households=1, attributes=(WORK, CARS)), model)
    assert '"age":73,"sex":"Female","work":"..."}],"cars":"..."}' in model.prompts[0]
    assert "Lodger" not in model.prompts[0]


@pytest.mark.parametrize("provider", MODELS)
def test_each_provider_takes_the_schema(make_study, provider, server):
    server.respond = Script([family(2, "No", None)])
    written, _ = write(make_study(households=1, attributes=(WORK, CARS)), MODELS[provider])
    assert written.pool.households["cars"].to_list() == [2]


def test_a_python_rule_gives_the_diagnostic(make_study):
    rules = Rules(checks=(lambda members: "nobody here is over 70" if members[0]["age"] > 70 else None,))
    model = Script([SINGLE])
    assert sizes(write(make_study(households=1, rules=rules), model)[0]) == [2]
    assert "rejected: nobody here is over 70" in model.prompts[1]


def test_a_template_is_filled_once_and_its_other_braces_are_left_alone(make_study):
    model, template = Script(), 'In {place}: {context} {{ 7*7 }} {place.__class__} {"a": 1}'
    write(make_study(households=1, prompt=template, context="{rules} {0}"), model)
    assert model.prompts[0].startswith('In Exampleton: {rules} {0} {{ 7*7 }} {place.__class__} {"a": 1}')
    assert "One-person: 27" in model.prompts[0]


def test_a_misspelled_placeholder_is_refused(make_study):
    with pytest.raises(InputError, match="Did you mean 'place'"):
        write(make_study(prompt="{palce}"), Script())


def test_sampling_settings_reach_the_model(make_study):
    requests, _ = planned_requests(
        make_study(sampling={"temperature": 0.3, "top_k": 40.0}), method="feedback", small=False
    )
    assert len(requests) == 100
    assert (requests[0].temperature, requests[0].top_k, requests[0].top_p) == (0.3, 40, None)


def test_what_the_method_cannot_do_is_refused_before_any_call(make_study, study):
    model = Script()
    with pytest.raises(InputError, match="2 zones"):
        write(replace(study, zones=Zones(pl.DataFrame({"zone": ["a", "b"]}))), model)
    with pytest.raises(InputError, match="stops at 1,000,000"):
        write(make_study(people=69_000_000), model)
    with pytest.raises(InputError, match="batch size is 0"):
        write(study, model, batch_size=0)
    assert not model.prompts
