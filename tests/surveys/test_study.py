import math

import polars as pl
import pytest
from support.surveys import study, write_survey

import townsfolk
from townsfolk import InputError
from townsfolk.surveys.study.bands import read_bands
from townsfolk.surveys.study.load import load_survey

SMALL = {
    "questions": "question,text,answers\nbus,Bus?,Yes|No\n",
    "shares": "attribute,category,percent\nsex,Male,49\nsex,Female,51\narea,Town,70\narea,Land,30\n",
    "crosstabs": "row_attribute,row_category,column_attribute,column_category,percent_of_row\n"
    "sex,Male,area,Town,68\nsex,Male,area,Land,32\nsex,Female,area,Town,72\nsex,Female,area,Land,28\n",
    "responses": "question,attribute,category,answer,percent\n"
    "bus,sex,Male,Yes,30\nbus,sex,Male,No,70\nbus,sex,Female,Yes,45\nbus,sex,Female,No,55\n",
}


def small(folder, name="", old="", new=""):
    for file, text in SMALL.items():
        (folder / f"{file}.csv").write_text(
            text.replace(old, new) if file == name else text, encoding="utf-8"
        )
    return folder


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("shares", "Land,30", "Land,3", "row 4: the shares of area add up to 73%"),
        ("shares", "49\nsex,Female,51", ".49\nsex,Female,.51", "row 2: .* Multiply them by 100"),
        ("shares", "Land,30", "Land,-30", "row 5: the percent is -30"),
        ("shares", "Land,30", "Land,lots", "row 5: 'lots'"),
        ("shares", "percent", "people", "there is no column 'percent'"),
        ("shares", "Land,30", "Land,30,4", "row 5: there are more cells than headers"),
        ("questions", "Bus?", "Say, bus?", "row 2: there are more cells than headers"),
        ("shares", "Land", "05-Sep", "row 5: '05-Sep' is a date"),
        ("shares", "area", "weight", "row 4: an attribute cannot be named"),
        ("crosstabs", "Female,area,Land", "Female,area,Lands", "row 5: 'Lands' is not a category .* 'Land'"),
        ("crosstabs", "sex,Female,area,Town,72\nsex,Female,area,Land,28\n", "", "row 2: .* lacks 'Female'"),
        ("responses", "Female,No", "Female,Maybe", "row 5: 'Maybe' is not an answer"),
        ("responses", "Female,No", "Female,Yes", "row 5: this repeats row 4"),
        ("responses", "bus,sex,Female,No", "tram,sex,Female,No", "row 5: 'tram' is not a question"),
        ("responses", "No,55", "No,5", "row 4: the answers to bus for Female add up to 50%"),
        ("questions", "Yes|No", "Yes", "row 2: list 2 to 20"),
        ("questions", "bus,", "=bus,", "row 2: the name '=bus' must start with a letter"),
        ("questions", "bus,", "sex,", "row 2: the name 'sex' is taken"),
    ],
)
def test_bad_input_names_its_file_and_row(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=rf"{name}\.csv[,:] {message}"):
        load_survey(small(tmp_path, name, old, new))


def test_an_answer_that_only_the_questions_list_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"responses.csv, row 2: .* lacks 'Maybe'"):
        load_survey(small(tmp_path, "questions", "Yes|No", "Yes|No|Maybe"))


def test_a_misnamed_file_is_not_passed_over(tmp_path):
    (small(tmp_path) / "responses.csv").rename(tmp_path / "response.csv")
    with pytest.raises(InputError, match="Did you mean 'responses'"):
        load_survey(tmp_path)


@pytest.mark.parametrize(("policy", "yes"), [(None, 30 / 90), ("merge", 0.3)])
def test_not_specified_is_dropped_or_merged_into_the_commonest(tmp_path, policy, yes):
    folder = small(tmp_path, "responses", "Male,No,70", "Male,No,60\nbus,sex,Male,Not specified,10")
    survey = load_survey(folder, not_specified=policy)
    assert survey.questions[0].known[0].shares[0] == pytest.approx([yes, 1 - yes])
    assert "Not specified" in survey.notes[0]


def test_a_spreadsheets_export_reads_the_same(tmp_path):
    clean = load_survey(small(tmp_path)).questions[0].known[0].shares
    text = SMALL["responses"].replace(",", ";").replace(";30", ";30,0 %").replace("Female", " FEMALE")
    (tmp_path / "responses.csv").write_text(f"Table 3\n\n{text.title()}", encoding="utf-16")
    assert load_survey(tmp_path).questions[0].known[0].shares.tolist() == clean.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "question,attribute,category,Yes,No,Total\nbus,sex,Male,30,70,100\n,,Female,45,55,\n\nSource: poll",
        "question,attribute,category,answer,Share\nbus,sex,Male,Yes,.3\n,,,No,.7\n,,Female,Yes,.45\n,,,No,.55",
        SMALL["responses"]
        + "bus,sex,Total,Yes,38\nbus,sex,Total,No,62\nbus,all,all,Yes,38\nbus,all,all,No,62",
    ],
)
def test_responses_typed_in_other_ways_read_the_same(tmp_path, text):
    (small(tmp_path, "shares", "51\n", "51\nsex,Total,100\n") / "responses.csv").write_text(text)
    survey = load_survey(tmp_path)
    assert survey.attributes[0].categories == ("Male", "Female")
    assert survey.questions[0].known[0].shares.ravel() == pytest.approx([0.3, 0.7, 0.45, 0.55])


def test_a_table_that_is_not_read_is_named(tmp_path):
    (small(tmp_path) / "responses.csv").rename(tmp_path / "known.csv")
    assert load_survey(tmp_path).notes[-1].endswith("were not read: known.csv.")


def test_a_base_is_a_count_whatever_its_thousands_mark(tmp_path):
    text = (
        SMALL["responses"].replace(",", ";").replace("\n", ";1.200\n").replace("percent;1.200", "percent;n")
    )
    (small(tmp_path) / "responses.csv").write_text(text, encoding="utf-8")
    assert load_survey(tmp_path).questions[0].known[0].bases.tolist() == [1200, 1200]


def test_pandas_frames_and_files_give_the_same(tmp_path):
    frames = {name: frame.to_pandas() for name, frame in study().items()}
    assert townsfolk.survey(frames).results.equals(townsfolk.survey(write_survey(tmp_path)).results)


@pytest.mark.parametrize(
    ("place", "borrowed"),
    [("Germany 2017", False), ("germany", False), ("Austria", True), ("Germany, 2024", True)],
)
def test_answers_used_for_another_place_are_not_validated(tmp_path, place, borrowed):
    folder = write_survey(tmp_path, study(["age"]), 'place = "Germany"\nyear = 2017\n')
    results = townsfolk.survey(folder, place=place).results
    assert results["basis"].str.contains("not validated: borrowed from Germany, 2017").all() == borrowed
    assert results.select(pl.col("low").is_null().all()).item() == borrowed


def test_a_mistyped_setting_names_its_line(tmp_path):
    with pytest.raises(InputError, match=r"study.toml, line 3: .*Did you mean 'Retired'"):
        load_survey(write_survey(tmp_path, settings='[[exclude]]\nage = "16-29"\nwork = "Retird"\n'))


def test_bands_are_read_as_surveys_write_them():
    bands = read_bands(["Under €1,500", "€1,500 to under €2,500.50", "2,500.50 or more"])
    assert [end for band in bands for end in band] == pytest.approx(
        [-math.inf, 1500, 1500, 2500.5, 2500.5, math.inf]
    )
    assert read_bands(["0,5-1.000", "1 001+"]) == [(0.5, 1000), (1001, math.inf)]
    assert read_bands(["Child under 6", "Child under 14"]) is None


@pytest.mark.parametrize(
    "labels",
    [
        "Under 18|18-64|65+",
        "17 or younger|18 to 64|Aged over 64",
        "No more than 17 years|18 to 64 years|65 years & older",
        "≤17|18–64|≥65",
        "bis 17|18 bis unter 65|65 Jahre und älter",
        "bis unter 18|18 bis 64|ab 65",
        "Moins de 18 ans|De 18 à 64 ans|Au moins 65 ans",
        "Menos de 18 años|De 18 a 64|65 años y más",
    ],
)
def test_bands_are_read_in_the_languages_of_tables(labels):
    bands = read_bands(labels.split("|"))
    ages = [[age for age in range(100) if low <= age <= high] for low, high in bands]
    assert ages == [list(range(18)), list(range(18, 65)), list(range(65, 100))]


def test_one_empty_percent_takes_the_rest(tmp_path):
    (question,) = load_survey(small(tmp_path, "responses", "Female,No,55", "Female,No,")).questions
    assert question.known[0].shares[1] == pytest.approx([0.45, 0.55])
