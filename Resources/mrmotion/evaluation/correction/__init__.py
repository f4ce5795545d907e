"""The MAMOC paper's experiments: each way of correcting, measured against still scans."""
