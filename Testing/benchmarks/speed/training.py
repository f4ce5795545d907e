"""Training samples a second: the shipped recipe's fine-tuning on the sample head, simulation included."""

from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.speed.timing import MRMOTION, print_table, run
from mrmotion import samples
from mrmotion.training.recipe import load_recipe
from mrmotion.training.stream import POOL

STEPS = 64

# The first steps each fill the pool with a simulation, so the timed ones come after them.
Path("recipe.toml").write_text(f'base = "shipped"\n[finetune]\nsteps = {POOL + STEPS + 1}\nreal = 0\n')
Path("scans.csv").write_text(f"path,rating\n{samples.STILL},1\n")
run(*MRMOTION, "train", "finetune", "scans.csv", "-o", "run", "--recipe", "recipe.toml", "--device", "cpu")

log = EventAccumulator("run/finetune/tensorboard").Reload()
losses = [tag for tag in log.Tags()["scalars"] if tag.startswith("training/")]
ends = {event.step: event.wall_time for tag in losses for event in log.Scalars(tag)}
phase = load_recipe("recipe.toml").phases["finetune"]
rate = phase.batch * STEPS / (ends[POOL + STEPS] - ends[POOL])
print_table(
    ["Training", "Samples a second"],
    [(f"Patches of {' x '.join(map(str, phase.patch))}, {phase.batch} a step", f"{rate:.1f}")],
)
