"""Check a scan for motion."""

from concurrent.futures import ThreadPoolExecutor

from mrmotion.blas import one_thread
from mrmotion.dhogm.evidence import gather_evidence
from mrmotion.dhogm.features import published_features
from mrmotion.dhogm.model import ModelLike, load_model
from mrmotion.dhogm.regions import score_regions
from mrmotion.dhogm.result import Check
from mrmotion.dhogm.wording import ADVICE, give_reasons
from mrmotion.measures.stripes import stripe_period
from mrmotion.scans.head import Head, examine
from mrmotion.scans.io import ScanLike
from mrmotion.scans.mark import NO_PROOF


def check(
    scan: ScanLike, *, mask: ScanLike | None = None, model: ModelLike = None, force: bool = False
) -> Check:
    """Whether the head moved during a 3D T1w scan: a path, a nibabel or SimpleITK image, or a `Scan`.

    ``mask`` replaces our brain mask. ``model`` is a file from ``mrmotion train dhogm``. ``force`` judges
    a scan that would be refused, such as a T2.

    >>> check("sub-01_T1w.nii.gz").grade  # doctest: +SKIP
    'mild'
    """
    model = load_model(model)
    return check_head(examine(scan, mask=mask, force=force), model=model)


@one_thread()
def check_head(head: Head, *, model: ModelLike = None) -> Check:
    """`check`, for a scan that has passed the gate."""
    model = load_model(model)
    # The published method shares nothing with ours, so a second core can take it.
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(published_features, head)
        evidence = gather_evidence(head, model.filters, model.reader)
        p_motion, psnr, grade = model.judge.decide(evidence.values)
        regions, motion_map = score_regions(head, evidence, model.filters, p_motion, psnr)
    features = pending.result()
    published = model.published.decide(features)
    encoding, noise = evidence.encoding, evidence.noise
    stripes = stripe_period(evidence.ripple)
    confidence = max(p_motion, 1 - p_motion)
    readout = evidence.readout if model.judge.sees_spokes(evidence.values) else None
    return Check(
        verdict="good" if grade == "none" else "poor",
        p_motion=p_motion,
        grade=grade,
        confidence=confidence,
        expected_psnr=psnr,
        noise=noise,
        advice=NO_PROOF if head.is_corrected else ADVICE[grade],
        reasons=give_reasons(grade, confidence, encoding, readout, regions, noise, stripes, published),
        regions=regions,
        encoding=encoding,
        dhogm=published,
        model=model.name,
        head=head,
        p_planes=model.judge.p_planes(evidence.values),
        _motion=motion_map,
        _published=features.cuboids,
    )
