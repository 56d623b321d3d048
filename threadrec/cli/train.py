"""`threadrec train`: build a model."""

from pathlib import Path

import click

from threadrec.cli import terminal
from threadrec.errors import ThreadrecError


@click.command("train")
@click.argument("data", nargs=-1, required=True, type=click.Path())
@click.option(
    "-o",
    "--out",
    required=True,
    metavar="MODEL",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The model file to write.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="The same data and seed give the same model.",
)
def command(data: tuple[str, ...], out: Path, seed: int) -> None:
    """Build a model from labelled discussions, talk pages, or both.

    DATA are labels over wikitext, discussions with parents (JSONL or CSV), and wikitext pages or folders of
    them. Pages need no labels: beside labelled data they make the model better, and on their own they train
    the lexical-pair classifier. Use the model with --model.

    \b
    Examples:
      threadrec train --out forum.model forum.jsonl
      threadrec train --out talk.model labels.jsonl pages/
      threadrec train --out pairs.model pages/
    """
    _check_destination(out)

    from threadrec.cli.training_data import read_training_data

    threads = read_training_data(data)

    from threadrec.scoring.training import STAGES, train

    try:
        with terminal.progress("training", STAGES, "stage") as advance:
            model = train(threads, seed, advance=advance)
    except ThreadrecError as error:
        raise ThreadrecError(f"{data[0]}{' and the other data' if data[1:] else ''}: {error}") from None
    model.save(out)
    labels = sum(bool(parents) for one in threads for parents in one.parents[1:])
    size = f"{terminal.count(len(threads), 'thread')} with {terminal.count(labels, 'labelled turn')}"
    terminal.note(f"{terminal.printable(str(out))}: trained on {size}")
    if model.flat is None:
        terminal.note(
            "Without labels the model has only lexical pairs, which are too weak to edit a page by."
        )
    if (threshold := model.scorer().threshold) < 1:
        terminal.note(f"fix-indent applies a new parent from {threshold:.1%} against the written one.")
    else:
        terminal.note("fix-indent applies this model's new parents only with --min-confidence.")


def _check_destination(out: Path) -> None:
    """Fail before the work, and never write over anything but a model."""
    if not out.absolute().parent.is_dir():
        raise ThreadrecError(f"{out}: the folder {out.parent} does not exist")
    if out.is_file() and out.stat().st_size:
        from threadrec.scoring.model_file import looks_like_model

        with out.open("rb") as stream:
            if not looks_like_model(stream.read(100)):
                raise ThreadrecError(f"{out}: exists and is not a model; choose another name for --out")
