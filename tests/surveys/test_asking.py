import json
import re

import numpy as np
import polars as pl
import pytest
from support.batches import answer_batch
from support.surveys import (
    ANSWERS,
    CATEGORIES,
    PLACE,
    Respondent,
    letter_lover,
    oracle,
    study,
    table,
    true_table,
    truth,
    write_survey,
)

import townsfolk
from townsfolk import InputError


def run(frames=None, **options):
    return townsfolk.survey(frames or study(), **{"seed": 1, "place": PLACE} | options)


def personas_in(prompts):
    return [line for prompt in prompts for line in re.findall(r"(?m)^\d+\. (.*)", prompt)]


def test_a_few_personas_stand_for_all():
    model = oracle()
    result = run(model=model, method="structured-persona", ask=36)
    assert len(set(personas_in(model.prompts))) == 36 and len(model.prompts) == 3
    assert result.errors["held_out_mae"] < 0.6
    assert result.errors["fit_mae"] is None
    assert set(result.results["basis"]) == {"model opinion"}


def test_asking_everyone_keeps_what_no_regression_would():
    def quirk(person, prompt):
        odd = (person["age"], person["work"], person["area"]) == ("65+", "Student", "Coast")
        return np.array([0.05, 0.05, 0.9]) if odd else truth(person)

    result = run(model=Respondent("quirk", quirk), method="structured-persona", ask="all")
    often = result.query(where={"age": "65+", "work": "Student", "area": "Coast"})["percent"][2]
    assert often == pytest.approx(90, abs=2)


def test_a_favorite_letter_is_averaged_away():
    result = run(model=letter_lover, method="structured-persona")
    about = result.record["questions"]["bus"]
    assert {order[0] for order in about["orders"]} == set(ANSWERS)
    assert about["order_effect"] > 0.5
    assert result.errors["held_out_mae"] < 0.3


def test_orders_vary_by_seed_and_a_scale_is_only_reversed():
    def orders(kind, seed):
        frames = study()
        frames["questions"] = frames["questions"].with_columns(type=pl.lit(kind))
        return run(frames, model=oracle(), seed=seed).record["questions"]["bus"]["orders"]

    assert sorted(orders("likert", 1)) == [ANSWERS, ANSWERS[::-1]]
    assert len({tuple(orders("single", seed)[0]) for seed in range(4)}) > 1


def test_no_question_takes_over_60_calls(tmp_path):
    townsfolk.init(tmp_path, example="mid2017")
    scenarios = [f"Change {n}" for n in range(3)]
    result = townsfolk.survey(
        tmp_path, model=oracle(), guide="prompt", scenarios=scenarios, questions="walking", seed=1
    )
    assert 12 < result.record["model"]["calls"] <= 60


def test_only_a_guiding_prompt_shows_known_answers_and_never_the_held_out_ones():
    raked, prompted = oracle(), oracle()
    run(model=raked)
    result = run(model=prompted, guide="prompt")
    assert not any("%" in prompt for prompt in raked.prompts)
    shown = {frozenset(re.findall(r"(?m)^- (\w+)", prompt)) for prompt in prompted.prompts}
    everything = {"everyone", *CATEGORIES}
    assert shown == {frozenset(everything - {hidden}) for hidden in (None, *CATEGORIES)}
    assert result.record["method"] == "guided-persona (prompt)"


def test_a_guiding_prompt_rakes_nothing():
    stubborn = Respondent("stubborn", lambda person, prompt: np.array([0.7, 0.2, 0.1]))
    np.testing.assert_allclose(table(run(model=stubborn, guide="prompt").results, "age"), [[70, 20, 10]] * 4)


def test_naive_methods_take_nothing_from_the_tables():
    frames = study()
    shares = frames["shares"].with_columns(pl.col("percent").reverse().over("attribute"))
    first, second = (
        run(f, model=oracle(), method="naive-persona") for f in (frames, frames | {"shares": shares})
    )
    assert first.results.equals(second.results)
    np.testing.assert_allclose(first.personas["weight"], 1 / 160, rtol=1e-3)  # This model's even belief.


def test_all_methods_are_compared():
    result = run(model=oracle(), method="all")
    names = ["naive", "structured", "guided", "naive-persona", "structured-persona", "guided-persona"]
    errors = result.record["methods"]
    assert set(errors) == {*names, "guided (prompt)", "guided-persona (prompt)"}
    assert errors["guided-persona"]["fit_mae"] < 0.05 < errors["guided"]["fit_mae"] < 2
    assert errors["structured-persona"]["held_out_mae"] < errors["naive-persona"]["held_out_mae"]
    assert result.results.equals(run(model=oracle(), method="all").results)


def test_individuals_add_up_to_the_results():
    result = run(method="guided", individuals=2_000)
    often = result.individuals.filter(age="65+")["bus"].eq("Often").mean()
    assert len(result.individuals) == 2_000
    assert table(result.results, "age")[3, 2] == pytest.approx(100 * often)


def test_a_scenario_is_a_shift_from_the_guided_baseline():
    biased = Respondent("biased", lambda person, prompt: truth(person, -0.7 + ("Fares are free" in prompt)))
    result = run(model=biased, scenarios=["Fares are free", "It rains"])
    free, rain = result.scenarios.filter(attribute="all").partition_by("scenario")
    np.testing.assert_allclose(free["baseline"], 100 * true_table("all")["total"], atol=0.05)
    unbiased = run(model=oracle(), method="structured-persona", scenarios="Fares are free").scenarios
    np.testing.assert_allclose(free["shift"], unbiased.filter(attribute="all")["shift"], atol=1.5)
    assert free["shift"][2] > 10 and rain["shift"].abs().max() < 1e-6
    assert set(result.scenarios["basis"]) == {"model opinion; not validated"}


def test_a_model_needs_a_place_and_a_year():
    for place in (None, "Exampleton", "2020"):
        with pytest.raises(InputError, match="where and when"):
            run(model=oracle(), place=place)


@pytest.mark.parametrize(
    "options", [{"method": "structured"}, {"method": "all"}, {"guide": "prompt"}, {"scenarios": "Rain"}]
)
def test_what_needs_a_model_says_so(options):
    with pytest.raises(InputError, match="needs a model"):
        run(**options)


def test_a_question_with_no_known_answers_needs_a_model_and_is_its_opinion():
    frames = study()
    frames["questions"] = pl.concat(
        [frames["questions"], frames["questions"].with_columns(question=pl.lit("tram"))]
    )
    alone = run(frames)
    assert "tram needs a model" in str(alone) and set(alone.results["question"]) == {"bus"}
    with pytest.raises(InputError, match="bus needs a model"):
        run(study([]))
    asked = run(frames, model=oracle())
    assert set(asked.results.filter(question="tram")["basis"]) == {"model opinion"}
    assert "Model opinion, guided by no known answers: tram." in asked.report()


def test_unusable_replies_stop_the_run_and_a_few_are_passed_over():
    with pytest.raises(townsfolk.ModelError, match="Only 0 of"):
        run(model=lambda request: {"people": [{"id": 1, "percent": [1, 2]}]})
    model = oracle()

    def sloppy(request):
        return {"people": [{"id": 1, "percent": [5, 5, 5]}, *model(request)["people"][1:]]}

    result = run(model=sloppy, method="structured-persona")
    assert result.record["model"]["errors"]["schema"] == 12 and result.errors["held_out_mae"] < 0.6


def test_batch_files_resume_with_no_seed_and_cost_no_more_than_check_said(tmp_path):
    folder, output = write_survey(tmp_path / "study"), tmp_path / "run"
    options = {"model": "batch:openai:gpt-4o", "place": PLACE}
    with pytest.raises(townsfolk.WaitingForReplies):
        townsfolk.survey(folder, output=output, seed=1, **options)
    replies = answer_batch(output, oracle())
    result = townsfolk.survey(folder, output=output, **options)
    estimate = townsfolk.check(folder, **options).estimate
    assert len(replies) == estimate.calls == json.loads((output / "run.json").read_text())["model"]["calls"]
    assert result.errors["held_out_mae"] < 1


def test_a_real_local_model_answers_by_token_probabilities():
    frames = study(["age"])
    frames["questions"] = pl.concat(
        [
            frames["questions"],
            pl.DataFrame({"question": "owns", "text": "What do you own?", "answers": "A car|A bike"}),
        ]
    ).with_columns(type=pl.Series(["likert", "multiple"]))
    result = run(frames, model="local:HuggingFaceTB/SmolLM2-135M-Instruct", ask=6)
    assert result.record["model"]["calls"] == result.record["model"]["output_tokens"] == 6 + 12
    assert result.errors["fit_mae"] < 0.01
    assert result.results.filter(question="owns")["percent"].is_between(0.1, 99.9).all()
