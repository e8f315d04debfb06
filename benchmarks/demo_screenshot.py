"""Draws docs/demo.svg, with the demo's own view and the shipped bundle: python -m benchmarks.demo_screenshot"""

import re
from pathlib import Path

import orjson
from rich.console import Console

from moodstream import Scorer
from moodstream.cli.demo import SAMPLES
from moodstream.demo.views import LiveView

texts = SAMPLES.read_text("utf-8").splitlines()[:16]
view = LiveView("broker 127.0.0.1:41233: posts go to topic 'posts', and records come from 'scores'")
records = Scorer().score(texts)
view.show([orjson.dumps(record | {"kept": {"text": text}}) for text, record in zip(texts, records, strict=True)])
console = Console(record=True, width=130)
console.print(view)
svg = re.sub(r"@font-face \{.*?\}", "", console.export_svg(title="moodstream demo"), flags=re.DOTALL)  # web fonts
Path("docs/demo.svg").write_text(svg, "utf-8")
