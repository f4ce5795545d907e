"""Laying one scan of a head onto another."""

import numpy as np
import SimpleITK as sitk

from mrmotion.scans.itk import from_itk, to_itk
from mrmotion.scans.scan import LPS_TO_RAS, Scan


def align_rigidly(scan: Scan, target: Scan, brain: np.ndarray) -> Scan:
    """``scan`` turned and shifted to fit ``target`` within its ``brain``, on its grid, by cubic splines."""
    aligned = sitk.Resample(to_itk(scan), to_itk(target), _fit(scan, target, brain), sitk.sitkBSpline)
    return target.with_voxels(np.ascontiguousarray(from_itk(aligned).voxels))


def rigid_motion(scan: Scan, target: Scan, brain: np.ndarray) -> np.ndarray:
    """The same fit as a matrix, which takes a point of ``scan`` to its place in ``target``, in RAS."""
    fit = _fit(scan, target, brain)
    origin, *ends = np.array([fit.TransformPoint(point) for point in np.eye(4, 3, -1).tolist()])
    back = np.eye(4)
    back[:3, :3], back[:3, 3] = np.transpose(ends - origin), origin
    return LPS_TO_RAS @ np.linalg.inv(back) @ LPS_TO_RAS


def _fit(scan: Scan, target: Scan, brain: np.ndarray) -> sitk.Transform:
    fixed, moving = to_itk(target), to_itk(scan)
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsCorrelation()
    method.SetMetricFixedMask(to_itk(target.with_voxels(brain.astype(np.uint8))))
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentagePerLevel([0.3, 0.1, 0.03], seed=1)
    method.MetricUseFixedImageGradientFilterOff()
    method.MetricUseMovingImageGradientFilterOff()
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(1.0, 1e-3, 100)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel([4, 2, 1])
    method.SetSmoothingSigmasPerLevel([2, 1, 0])
    by_mass = sitk.CenteredTransformInitializerFilter.MOMENTS
    method.SetInitialTransform(
        sitk.CenteredTransformInitializer(fixed, moving, sitk.Euler3DTransform(), by_mass)
    )
    return method.Execute(fixed, moving)
