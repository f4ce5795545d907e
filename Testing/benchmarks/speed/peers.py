"""What the commands are timed beside: python peers.py check SCAN..., or python peers.py correct SCAN"""

import sys
import time

import nibabel


def check(*paths):
    """deepbet, then the published features in plain NumPy. Prints each scan's seconds."""
    from deepbet import BrainExtraction

    from literal_dhogm import literal_features

    extraction = BrainExtraction(no_gpu=True)
    for path in paths:
        start = time.perf_counter()
        brain, mask, _ = extraction.run(path)
        literal_features(brain.get_fdata(), mask.get_fdata() > 0)
        print(time.perf_counter() - start)


def correct(path):
    """One pass of MONAI's V-Net. Its weights are random, which takes the same time."""
    import torch

    from mrmotion.training.vnet import monai_vnet

    image = nibabel.load(path)
    with torch.inference_mode():
        output = monai_vnet().eval()(torch.from_numpy(image.get_fdata(dtype="f4"))[None, None])
    nibabel.save(nibabel.Nifti1Image(output[0, 0].numpy(), image.affine), "vnet.nii.gz")


{"check": check, "correct": correct}[sys.argv[1]](*sys.argv[2:])
