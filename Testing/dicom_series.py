"""A scanner's classic MR series, for the tests of export."""

import numpy as np
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid


def write_series(scan, folder):
    """One file for each step of the scan's last axis. Returns the files."""
    folder.mkdir()
    lps = np.diag([-1, -1, 1, 1]) @ scan.affine
    shared = {key: generate_uid() for key in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")}
    shared |= {
        "SpecificCharacterSet": "ISO_IR 100",
        "SOPClassUID": MRImageStorage,
        "Modality": "MR",
        "ImageType": ["ORIGINAL", "PRIMARY", "M"],
        "PatientName": "Müller^Zoë",
        "PatientID": "MRN-4711",
        "StudyDate": "20240131",
        "SeriesNumber": 5,
        "SeriesDescription": "t1_mprage",
        "ScanningSequence": ["GR", "IR"],
        "SequenceVariant": "MP",
        "InversionTime": 900,
        "ImageOrientationPatient": (lps[:3, :2] / scan.spacing[:2]).T.ravel().round(8).tolist(),
        "PixelSpacing": scan.spacing[1::-1].round(6).tolist(),
    }
    files = [folder / f"IM{index}" for index in range(scan.shape[2])]
    for index, path in enumerate(files):
        image = Dataset()
        image.update(shared)
        image.file_meta = FileMetaDataset()
        image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        image.ImagePositionPatient = (lps @ [0, 0, index, 1])[:3].round(5).tolist()
        image.private_block(0x0029, "A VENDOR", create=True).add_new(1, "LO", "of the acquired pixels")
        image.set_pixel_data(scan.voxels[:, :, index].T.clip(0).astype(np.uint16), "MONOCHROME2", 16)
        image.save_as(path, enforce_file_format=True)
    return files
