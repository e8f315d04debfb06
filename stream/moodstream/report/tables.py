"""Renders a report as tables on a terminal."""

from rich import box
from rich.bar import Bar
from rich.console import Console
from rich.table import Column, Table

from moodstream.posts.post import Json
from moodstream.terminal import to_plain_text

_MAX_DETAILED_TERM_COUNT = 10
_MAX_BAR_WIDTH = 20
_COUNT_NAMES = ("mentions", "negative", "neutral", "positive", "unscored")


def print_report(report: Json, console: Console, show_all_details: bool) -> None:
    """Prints the ranking, then the hours and most negative posts of its first terms, or of all."""
    terms = report["terms"]
    ranking = _create_count_table("Terms, by negative posts", "term")
    for term in terms:
        ranking.add_row(to_plain_text(term["term"]), *_format_counts(term))
    console.print(ranking)
    bar_width = min(max(console.width - console.measure(ranking).maximum - 2, 1), _MAX_BAR_WIDTH)
    detailed_terms = terms if show_all_details else terms[:_MAX_DETAILED_TERM_COUNT]
    for term in detailed_terms:
        if term["hours"]:
            console.print(_build_hourly_table(term, bar_width))
        if term["most_negative"]:
            console.print(_build_post_table(term))
    if omitted_count := len(terms) - len(detailed_terms):
        console.print(f"Use --term NAME for the hours and posts of the other {omitted_count:,} terms.", highlight=False)


def _create_table(title: str, *columns: Column) -> Table:
    return Table(*columns, title=to_plain_text(title, "bold"), title_justify="left", box=box.SIMPLE_HEAD, padding=0)


def _create_count_table(title: str, first_header: str) -> Table:
    count_columns = [Column(name, justify="right", no_wrap=True) for name in (*_COUNT_NAMES, "negative %")]
    return _create_table(title, Column(first_header, overflow="fold", min_width=16), *count_columns)


def _format_counts(row: Json) -> list[str]:
    share = row["negative_share"]
    return [*(f"{row[name]:,}" for name in _COUNT_NAMES), "" if share is None else f"{share:.0%}"]


def _format_time(time: str | None) -> str:
    return time[:16].replace("T", " ") if time else "unknown"


def _build_hourly_table(term: Json, bar_width: int) -> Table:
    table = _create_count_table(f"{term['term']}, by hour", "hour (UTC)")
    table.add_column(width=bar_width)
    peak_count = max(hour["negative"] for hour in term["hours"]) or 1
    for hour in term["hours"]:
        bar = Bar(peak_count, 0, hour["negative"], color="red")
        table.add_row(_format_time(hour["hour"]), *_format_counts(hour), bar)
    return table


def _build_post_table(term: Json) -> Table:
    posts = term["most_negative"]
    table = _create_table(
        f"{term['term']}, most negative posts",
        Column("negative", justify="right", no_wrap=True),
        Column("time (UTC)", no_wrap=True),
        Column("id", overflow="fold", min_width=min(max(len(post["id"]) for post in posts), 20)),
        Column("text" if any("text" in post for post in posts) else "text (score with --keep text)", overflow="fold"),
    )
    for post in posts:
        cells = map(to_plain_text, (post["id"], post.get("text", "")))
        table.add_row(f"{post['negative']:.3f}", _format_time(post["created_at"]), *cells)
    return table
