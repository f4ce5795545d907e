"""Laying one scan of a head onto another."""

import numpy as np
import SimpleITK as sitk

from mrmotion.scans.itk import from_itk, to_itk
from mrmotion.scans.scan import Scan


def align_rigidly(scan: Scan, target: Scan, brain: np.ndarray) -> Scan:
    """``scan`` turned and shifted to fit ``target`` within its ``brain``, on its grid, by cubic splines."""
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
    aligned = sitk.Resample(moving, fixed, method.Execute(fixed, moving), sitk.sitkBSpline)
    return target.with_voxels(np.ascontiguousarray(from_itk(aligned).voxels))
