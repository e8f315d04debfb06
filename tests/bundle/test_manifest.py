import json
import shutil
from dataclasses import replace

import pytest

from moodstream import Scorer
from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY, compute_checksum
from moodstream.bundle.manifest import read_manifest, write_manifest
from moodstream.bundle.migration import migrate_format_1
from moodstream.bundle.schema import Head, HeadKind
from moodstream.errors import BundleError, EngineError
from moodstream.posts.post import make_post
from moodstream.serialization.csv_serializer import CsvSerializer
from moodstream.serialization.json_serializer import JsonSerializer
from support.prerequisites import ROOT
from support.records import get_scores
from support.stream import parse_records

FROZEN = ROOT / "tests/frozen"


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(FROZEN / "format-1", tmp_path / "bundle")


def test_a_bundle_of_format_1_gives_the_scores_that_it_gave_when_it_was_made():
    expected = parse_records((FROZEN / "format-1.jsonl").read_bytes())
    texts = [record.pop("kept")["text"] for record in expected]
    for record, expected_record in zip(Scorer(FROZEN / "format-1").score(texts), expected, strict=True):
        assert get_scores(record) == pytest.approx(get_scores(expected_record), abs=0.002)
        assert [record.get(field) for field in ("status", "lang", "model")] == [
            expected_record.get(field) for field in ("status", "lang", "model")
        ]


def test_the_shipped_bundle_is_at_most_40_mb():
    assert sum(path.stat().st_size for path in DEFAULT_BUNDLE_DIRECTORY.rglob("*") if path.is_file()) <= 40_000_000


def edit_manifest(bundle, **changes):
    path = bundle / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


DAMAGE = {
    "cpu.onnx does not match": lambda bundle: (bundle / "compact/cpu.onnx").write_bytes(b"cut"),
    "vocabulary.txt is missing": lambda bundle: (bundle / "compact/vocabulary.txt").unlink(),
    "manifest.json can't be read": lambda bundle: (bundle / "manifest.json").write_text("{"),
    "manifest.json has digest": lambda bundle: edit_manifest(bundle, checksums={}),
    "is not a bundle": lambda bundle: (bundle / "manifest.json").unlink(),
    "format_version 3.*upgrade": lambda bundle: edit_manifest(bundle, format_version=3, models="new"),
    "text_pipeline_version 9.*upgrade": lambda bundle: edit_manifest(bundle, text_pipeline_version=9),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_or_newer_bundle_is_refused(bundle, cause):
    DAMAGE[cause](bundle)
    with pytest.raises(BundleError, match=cause):
        Scorer(bundle)


@pytest.mark.parametrize("cause", ["cpu.onnx does not match", "format_version 3.*upgrade"])
def test_the_worker_reads_nothing_with_such_a_bundle(stream, bundle, cause):
    DAMAGE[cause](bundle)
    stream.create().send_posts(range(10))
    worker = stream.start_worker(f"--model={bundle}")

    assert worker.process.wait(60) == 1
    (line,) = worker.log.splitlines()
    assert cause.split(".*")[0] in line
    assert (
        stream.get_committed_offsets()
        == stream.get_end_offsets(stream.output)
        == stream.get_end_offsets(stream.dead_letter)
        == {}
    )


def test_an_engine_that_misses_a_canary_does_not_serve(bundle):
    manifest, path = read_manifest(bundle), bundle / "compact/canaries.json"
    canaries = json.loads(path.read_bytes())
    canaries["cpu"][0][3] += 0.5
    path.write_text(json.dumps(canaries))
    write_manifest(
        bundle, replace(manifest, checksums=manifest.checksums | {"compact/canaries.json": compute_checksum(path)})
    )
    with pytest.raises(EngineError, match=r"off by 0\.5"):
        Scorer(bundle)


def test_a_migrated_manifest_is_written_as_format_2_with_the_same_scores(bundle):
    texts = [record["kept"]["text"] for record in parse_records((FROZEN / "format-1.jsonl").read_bytes())]
    expected, migrated = Scorer(bundle).score(texts), read_manifest(bundle)
    written = write_manifest(bundle, migrated)

    assert json.loads((bundle / "manifest.json").read_text())["format_version"] == 2
    assert read_manifest(bundle) == written == replace(migrated, digest=written.digest)
    assert [record | {"model": None} for record in Scorer(bundle).score(texts)] == [
        record | {"model": None} for record in expected
    ]


def test_format_1_routes_migrate_their_columns_to_named_outputs():
    document = json.loads((FROZEN / "format-1/manifest.json").read_text())
    model, route = document["models"]["compact"], document["routes"]["en"]
    document["models"] |= {name: model | {"architecture": name} for name in ("asc", "codemixed")}
    document["routes"]["es"] = route | {"model": "asc", "gives": {"valence": 19}, "translator": "translator"}
    document["routes"]["hi-en"] = route | {"model": "codemixed", "gives": {"sentiment": 0}, "claims": 3}

    migrated = migrate_format_1(document)
    assert migrated["routes"]["es"]["outputs"] == {"valence": "translated_valence"}
    assert migrated["routes"]["hi-en"]["claim_output"] == "claim"
    assert migrated["detected_languages"] == ["en", "es", "es-en"]
    assert migrated["models"]["codemixed"]["engines"]["cpu"]["allow_padding"] is False


def test_a_head_and_a_language_are_added_through_the_manifest_alone(bundle):
    """The new head reads the sentiment logits, and the new language takes the logit that stood for "other"."""
    manifest, texts = read_manifest(bundle), ["this is a lovely day with you", "der zug ist heute nicht sehr"]
    english, refused = Scorer(bundle).score(texts)
    spec, sentiment = manifest.models["compact"], manifest.routes["en"].calibration["sentiment"]
    routes = manifest.routes | {"de": manifest.routes["en"]}
    write_manifest(
        bundle,
        replace(
            manifest,
            heads=manifest.heads | {"stance": Head(HeadKind.MULTICLASS, ("against", "'\"}: 0]", "favour"))},
            models={"compact": replace(spec, output_offsets=spec.output_offsets | {"stance": 0})},
            detected_languages=[*manifest.detected_languages, "de"],
            routes={
                language: replace(route, calibration=route.calibration | {"stance": sentiment})
                for language, route in routes.items()
            },
        ),
    )

    scorer, posts = Scorer(bundle), [make_post(number, text) for number, text in enumerate(texts, 1)]
    scores = scorer.predict(posts)
    assert refused["status"] == "unsupported_language"
    assert [scorer.languages[index] for index in scores.language] == ["en", "de"]
    assert scores.values["stance"].tolist() == scores.values["sentiment"].tolist()
    records = scorer.score(texts)
    assert records[0]["stance"]["favour"] == english["sentiment"]["positive"]
    assert list(map(json.loads, JsonSerializer(scorer.schema).serialize(posts, scores, None))) == records
    assert b'"stance","stance_against"' in CsvSerializer(scorer.schema, []).header


def test_a_manifest_that_uses_an_undeclared_name_is_refused(bundle):
    write_manifest(bundle, replace(read_manifest(bundle), detected_languages=["en", "xx"]))
    with pytest.raises(BundleError, match="routes: missing xx"):
        Scorer(bundle)
