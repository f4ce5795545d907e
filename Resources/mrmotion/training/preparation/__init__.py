"""From downloaded data sets to scans that are ready to train and test on."""
