"""The recipes that come with the package. Naming them needs no torch."""

from pathlib import Path

PHASES = ("pretrain", "finetune", "finish")
PRESETS = {
    "shipped": Path(__file__).parents[1] / "models" / "mamoc.toml",
    **{path.stem: path for path in sorted(Path(__file__).with_name("recipes").glob("*.toml"))},
}
