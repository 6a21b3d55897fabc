"""``sspkit copy``: a student's own copy of the notebooks and the data."""

from pathlib import Path

from sspkit.basics.files import write_whole
from sspkit.datasets import ORIGINALS


def copy_course(folder: Path, *, solutions: bool = False) -> None:
    """Add to `folder` the files of the course that it lacks, and say what was done."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a folder, new or old, to hold the course.")
    parts = ["data", "notebooks", "notebooks/homework"]
    if solutions:
        parts.append("notebooks/solutions")
        if not (ORIGINALS / "notebooks/solutions").is_dir():
            raise ValueError(
                "the package holds no solutions, since students install it. They are in a clone of "
                "the repository, under notebooks/solutions."
            )
    added, kept = 0, []
    for part in parts:
        (folder / part).mkdir(parents=True, exist_ok=True)
        for original in sorted(filter(Path.is_file, (ORIGINALS / part).glob("[!.]*"))):
            target = folder / part / original.name
            if not target.exists():
                write_whole(target, original.read_bytes())
                added += 1
            elif not target.is_file() or target.read_bytes() != original.read_bytes():
                kept.append(f"  {target.relative_to(folder)}")
    print(f"The course is in {folder}. New files: {added}.", flush=True)
    if kept:
        print("These differ from the originals, and stay as they are:", *kept, sep="\n")
        print("For a fresh one, rename yours and run this command again.", flush=True)
