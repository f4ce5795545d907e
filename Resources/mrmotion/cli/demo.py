"""``mrmotion demo``: both methods, on the bundled head."""

import argparse
from pathlib import Path


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "demo",
        help="add motion to the sample head, check it and correct it",
        description="Add simulated nodding to the sample head, check it, correct it, and draw the result.",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("mrmotion-demo"),
        metavar="FOLDER",
        help="where demo.png, demo-moved.nii.gz and demo-corrected.nii.gz go (default: mrmotion-demo)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    import mrmotion
    from mrmotion import samples
    from mrmotion.measures.fidelity import Reference
    from mrmotion.report.pictures import comparison_picture
    from mrmotion.scans.files import atomic_write, require_writable
    from mrmotion.simulation import simulate

    picture = args.output / "demo.png"
    require_writable(picture)
    still = mrmotion.load_scan(samples.STILL)
    print("Adding simulated nodding to the sample head, which no model was fitted to.", flush=True)
    moved = simulate(still, **samples.NODDING)
    print("Checking and correcting it.", flush=True)
    before, correction = mrmotion.check(still), mrmotion.correct(moved)
    for name, check in [("still", before), ("moved", correction.check)]:
        print(f"  {name}: {check.verdict}, probability of motion {check.p_motion:.2f}, grade {check.grade}")

    brain = mrmotion.brain_mask(still)
    reference = Reference(still.voxels, brain)
    print(
        f"  PSNR in the brain: moved {reference.psnr(moved.voxels):.1f} dB, "
        f"best blur {reference.best_blur(moved.voxels):.1f} dB, "
        f"corrected {reference.psnr(correction.corrected.voxels):.1f} dB"
    )
    columns = {"Still": still, "Simulated nodding": moved, "Corrected": correction.corrected}
    with atomic_write(picture) as partial:
        comparison_picture(columns, brain, difference=correction.difference, size=400).save(partial)
    mrmotion.save_scan(moved, args.output / "demo-moved.nii.gz", description="DERIVED: simulated nods")
    mrmotion.save_scan(
        correction.corrected, args.output / "demo-corrected.nii.gz", description=correction.description
    )
    print(f"Wrote {picture}, and both scans beside it.")
    return 0
