import numpy as np
import pytest
import torch

from moodstream import Scorer
from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from moodstream.bundle.schema import SENTIMENTS
from moodstream.cli import main
from moodstream.errors import InputError, SettingsError
from moodstream.posts.options import LabelledTableOptions
from moodstream_build.datasets.registry import DatasetRegistry, open_registry
from moodstream_build.evaluation.tasks import evaluate_official
from moodstream_build.export.bundling import create_bundle_directory, join_bundles
from moodstream_build.training import loop
from support.records import get_scores
from support.stream import encode_post

LEARNED_TASKS = {
    "compact": ["V-reg", "Spanish V-reg", "TweetEval macro recall", "Other languages refused"],
    "teacher": ["V-reg", "Spanish V-reg", "TweetEval macro recall"],
    "asc": ["V-reg", "V-oc", "EI-reg", "EI-oc", "Spanish V-reg"],
    "codemixed": ["Spanglish weighted F1"],
}


@pytest.mark.parametrize("name", LEARNED_TASKS)
def test_a_tiny_build_learns_its_data_and_holds_no_path_of_the_build_machine(tiny, name):
    results = {
        result.task: result.value
        for result in evaluate_official(Scorer(tiny[name]), DatasetRegistry(tiny.data), "test")
    }
    assert min(results[task] for task in LEARNED_TASKS[name]) > 0.8
    contents = [path.read_bytes() for path in tiny[name].rglob("*.*")]
    assert not any(b"site-packages" in content or bytes(tiny.directory) in content for content in contents)


@pytest.mark.parametrize(("name", "model"), [("compact", "own-compact"), ("teacher", "teacher-en"), ("codemixed",) * 2])
def test_a_build_learns_a_users_own_csv_with_no_public_data(tiny, tmp_path, name, model):
    examples = DatasetRegistry(tiny.data).read("semeval2017", "train")
    rows = [f"{example.text};{SENTIMENTS[2 - example.labels['sentiment']].title()}" for example in examples]
    (tmp_path / "mine.csv").write_text("\r\n".join(["\ufeffText;Label", *rows]))
    scorer = Scorer(tiny.build(name, tmp_path / "bundle", f"--data={tmp_path / 'mine.csv'}"))

    texts = ["this is a lovely day with you", "my train was awful again today"]
    records, shipped = scorer.score(texts), Scorer().score(texts)
    assert [record["sentiment"]["label"] for record in records] == ["negative", "positive"]  # as the CSV has it
    assert [record["valence"] for record in records] == [record["valence"] for record in shipped]
    assert records[0]["model"].startswith(model)


def test_a_csv_that_is_too_short_is_refused_before_training(tmp_path):
    (tmp_path / "mine.csv").write_text("text,label\nso happy today,positive\n")
    with pytest.raises(InputError, match=r"1 labelled rows.*needs 50"):
        open_registry(tmp_path / "mine.csv", None, None, LabelledTableOptions(), None)


def test_a_build_reads_its_table_with_the_table_flags(tmp_path, capsys):
    (tmp_path / "mine.csv").write_text("text,verdict\nso happy today,positive\n")
    assert (
        main(
            [
                "build",
                "compact",
                f"--data={tmp_path / 'mine.csv'}",
                "--label-column=verdict",
                f"--out={tmp_path / 'out'}",
            ]
        )
        == 2
    )
    assert "has 1 labelled rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "fragments"),
    [
        ("teacher", ["dynasent", "sb10k", "semeval2018"]),
        ("asc", ["semeval2017", "semeval2018", "unlabelled", "ark-twpos", "nrc-affect-intensity"]),
        ("codemixed", ["semeval2020-task9", "semeval2018"]),
    ],
)
def test_a_build_lists_all_of_its_missing_data_before_it_trains(tmp_path, capsys, name, fragments):
    assert main(["build", name, f"--data={tmp_path}", f"--out={tmp_path / 'out'}"]) == 2
    message = capsys.readouterr().err
    assert [fragment for fragment in fragments if fragment not in message] == []


def test_the_papers_pair_scores_a_mixed_topic_in_order_through_the_worker(tiny, stream, tmp_path):
    assert main(["bundle", str(tiny["asc"]), str(tiny["codemixed"]), f"--out={tmp_path / 'pair'}"]) == 0
    routed = {
        "this is a lovely day with you": "asc",
        "hoy es un día muy triste en mi casa": "codemixed",
        " ": "",
        "i was so happy today porque mi casa es muy bonita": "codemixed",
        "Jutro ma padać przez cały dzień": "",
    }
    stream.create(1, 1).send([encode_post(number, text) for number, text in enumerate([*routed] * 50)])
    stream.run_worker(f"--model={tmp_path / 'pair'}")

    records = stream.read_records()
    assert [record.get("model", "-").rpartition("-")[0] for record in records] == [*routed.values()] * 50
    assert not (tmp_path / "pair/translator").exists()
    for text, record in zip(routed, records, strict=False):
        (alone,) = Scorer(tiny[routed[text] or "codemixed"]).score([text])
        assert get_scores(record) == pytest.approx(get_scores(alone), abs=0.002)


def test_a_model_named_like_the_language_model_is_joined_under_another_name(tiny, tmp_path):
    routes = join_bundles([f"es={tiny['compact']}", f"en={DEFAULT_BUNDLE_DIRECTORY}"], tmp_path / "joined").routes
    assert [routes[language].model for language in ("en", "es", "es-en")] == ["compact", "compact2", "compact"]
    text = ["hoy es un día muy triste en mi casa"]
    assert get_scores(Scorer(tmp_path / "joined").score(text)[0]) == get_scores(Scorer(tiny["compact"]).score(text)[0])
    with pytest.raises(SettingsError, match="no route for 'pl'"):
        join_bundles([f"pl={DEFAULT_BUNDLE_DIRECTORY}"], tmp_path / "joined")


def test_a_build_never_replaces_a_directory_that_holds_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SettingsError, match="not a bundle's"), create_bundle_directory(tmp_path):
        pass
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_training_resumes_to_the_same_weights_after_a_kill(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)

    def train(checkpoint, killed_at=None):
        torch.manual_seed(0)
        network, seen = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(8, 1)), []

        def compute_loss(step):
            if step == killed_at:
                raise KeyboardInterrupt
            seen.append(step)
            return (network(torch.ones(4, 8)).float() - step).square().mean()

        loop.fit(network, torch.optim.AdamW(network.parameters(), 0.1), range(10), compute_loss, tmp_path / checkpoint)
        return network[1].weight.detach().numpy(), seen

    with pytest.raises(KeyboardInterrupt):
        train("killed", killed_at=6)
    resumed, steps = train("killed")
    assert steps == [6, 7, 8, 9]
    assert np.array_equal(resumed, train("whole")[0])
