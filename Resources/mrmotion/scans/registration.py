"""Laying one scan of a head onto another."""

import numpy as np
import SimpleITK as sitk

from mrmotion.scans.scan import Scan


def align_rigidly(scan: Scan, target: Scan, brain: np.ndarray) -> Scan:
    """``scan`` turned and shifted to fit ``target`` within its ``brain``, on its grid, by cubic splines."""
    fixed, moving = _image(target), _image(scan)
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsCorrelation()
    method.SetMetricFixedMask(_image(target.with_voxels(brain)) > 0)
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
    method.SetInitialTransform(sitk.CenteredTransformInitializer(fixed, moving, sitk.Euler3DTransform(), by_mass))
    aligned = sitk.Resample(moving, fixed, method.Execute(fixed, moving), sitk.sitkBSpline)
    return target.with_voxels(np.ascontiguousarray(sitk.GetArrayFromImage(aligned).T))


def _image(scan: Scan) -> sitk.Image:
    image = sitk.GetImageFromArray(scan.voxels.T.astype(np.float32))
    image.SetSpacing(scan.spacing.tolist())
    image.SetOrigin(scan.affine[:3, 3].tolist())
    image.SetDirection((scan.affine[:3, :3] / scan.spacing).ravel().tolist())
    return image
