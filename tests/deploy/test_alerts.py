"""Evaluates the alert rules with promtool."""

import math
import random
import subprocess
from itertools import accumulate
from pathlib import Path

import pytest
import yaml

from support.kubernetes import CHART, render_chart
from support.prerequisites import ROOT, require_program

RULES = CHART / "alerts/rules.yaml"
SHARE_ALERT, VOLUME_ALERT = "MoodstreamNegativeSpike", "MoodstreamNegativeVolume"
SERIES_LABELS = 'namespace="default",job="moodstream",term="acme"'
HOUR, DAY = 60, 24 * 60  # in minutes


def run_promtool(test_file):
    result = subprocess.run([require_program("promtool"), "test", "rules", test_file], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def check_term_alerts(directory, traffic, expected_alerts, rules=None):
    """`traffic` has a pair of mention count and negative count for each minute."""
    rules = rules or yaml.safe_load(RULES.read_text())["groups"][0]["rules"]
    term_rules = [rule for rule in rules if rule["alert"] in (SHARE_ALERT, VOLUME_ALERT)]
    (directory / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "terms", "rules": term_rules}]}))
    increments = {
        "negative": [negative_count for _, negative_count in traffic],
        "positive": [mention_count - negative_count for mention_count, negative_count in traffic],
    }
    input_series = [
        {
            "series": f'moodstream_tracked_posts_total{{{SERIES_LABELS},label="{label}"}}',
            "values": " ".join(str(int(total)) for total in accumulate(counts, initial=0)),
        }
        for label, counts in increments.items()
    ]
    query = {
        "expr": 'count by (alertname) (last_over_time(ALERTS{alertstate="firing",term="acme"}[1w]))',
        "eval_time": f"{len(traffic)}m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1} for alert in expected_alerts],
    }
    test = {"interval": "1m", "input_series": input_series, "promql_expr_test": [query]}
    suite = {"rule_files": ["rules.yaml"], "evaluation_interval": "1m", "tests": [test]}
    (directory / "test.yaml").write_text(yaml.safe_dump(suite))
    run_promtool(directory / "test.yaml")


def create_steady_traffic(minute_count, mention_rate, negative_share):
    return [(mention_rate, mention_rate * negative_share)] * minute_count


def sample_traffic(mention_rates, negative_share):
    generator = random.Random(0)
    mention_counts = [generator.binomialvariate(100_000, rate / 100_000) for rate in mention_rates]
    return [(count, generator.binomialvariate(count, negative_share)) for count in mention_counts]


def compute_daily_rate(minute):
    """From 2 a minute at night to 60 at the peak."""
    return 31 - 29 * math.cos(2 * math.pi * minute / DAY)


def compute_office_hours_rate(minute):
    """The series starts at opening time, and a later opening multiplies the rate by 20 at once."""
    return 20 if minute % DAY < 9 * HOUR else 1


@pytest.mark.parametrize(
    ("baseline", "incident", "expected_alerts"),
    [
        pytest.param((0.1, 0.3), (210, 0.95), [SHARE_ALERT, VOLUME_ALERT], id="from 6 an hour to 210 a minute"),
        pytest.param((10, 0.66), (200, 0.8), [VOLUME_ALERT], id="20 times the volume at a similar share"),
        pytest.param((3, 0.2), (3, 1.0), [SHARE_ALERT, VOLUME_ALERT], id="3 a minute, from 20% to 100% negative"),
        pytest.param((0, 0), (10, 0.9), [VOLUME_ALERT], id="first mentions"),
        pytest.param((100, 0.2), (100, 0.5), [SHARE_ALERT], id="30 points at high volume"),
        pytest.param((10, 0.2), (200, 0.01), [], id="a surge of praise"),
        pytest.param((0.1, 0.2), (0.5, 1.0), [], id="too few posts"),
    ],
)
def test_term_alerts_fire_within_20_minutes(tmp_path, baseline, incident, expected_alerts):
    traffic = create_steady_traffic(7 * HOUR, *baseline) + create_steady_traffic(20, *incident)
    check_term_alerts(tmp_path, traffic, expected_alerts)


@pytest.mark.parametrize(
    ("mention_rates", "negative_share"),
    [
        pytest.param([compute_daily_rate(minute) for minute in range(36 * HOUR)], 0.4, id="daily cycle"),
        pytest.param([compute_office_hours_rate(minute) for minute in range(27 * HOUR)], 0.7, id="office hours"),
        pytest.param([100] * 8 * HOUR, 0.7, id="always 70% negative, from the first scrape"),
        pytest.param([2] * DAY, 0.5, id="sampling noise at low volume"),
    ],
)
def test_term_alerts_ignore_normal_traffic(tmp_path, mention_rates, negative_share):
    check_term_alerts(tmp_path, sample_traffic(mention_rates, negative_share), [])


def render_rules(*settings):
    objects = render_chart("--set=prometheusRule.enabled=true", *(f"--set-json={setting}" for setting in settings))
    return objects["PrometheusRule", "moodstream"]["spec"]["groups"][0]["rules"]


def test_chart_defaults_equal_the_rule_file():
    text = RULES.read_text().replace('job=~".+"', 'namespace="default", job="moodstream"')
    assert render_rules() == yaml.safe_load(text)["groups"][0]["rules"]


@pytest.mark.parametrize(
    ("setting", "expected_alerts"),
    [
        ("negativeShare.minMentions=1000000", [VOLUME_ALERT]),
        ("negativeShare.minIncrease=0.9", [VOLUME_ALERT]),
        ("negativeVolume.minNegativePosts=1000000", [SHARE_ALERT]),
        ("negativeVolume.minRatio=99.5", [SHARE_ALERT]),
    ],
)
def test_chart_values_set_thresholds(tmp_path, setting, expected_alerts):
    traffic = create_steady_traffic(2 * HOUR, 10, 0.2) + create_steady_traffic(20, 50, 0.9)
    check_term_alerts(tmp_path, traffic, expected_alerts, render_rules(f"prometheusRule.{setting}"))


def test_chart_values_set_severities():
    rules = render_rules('prometheusRule.negativeShare.severity="page"', 'prometheusRule.negativeVolume.severity="P2"')
    severities = {rule["alert"]: rule["labels"]["severity"] for rule in rules}
    assert [severities[alert] for alert in (SHARE_ALERT, VOLUME_ALERT, "MoodstreamOnCpu")] == ["page", "P2", "warning"]


def test_every_alert_is_tested_and_has_a_runbook():
    test_file = Path(__file__).with_name("alerts.yaml")
    run_promtool(test_file)
    manual = (ROOT / "docs/monitoring.md").read_text()
    for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]:
        assert rule["alert"] in (SHARE_ALERT, VOLUME_ALERT) or f'alertname="{rule["alert"]}"' in test_file.read_text()
        assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{rule['alert'].lower()}"
        assert f"### {rule['alert']}\n" in manual
