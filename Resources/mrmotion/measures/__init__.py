"""What both methods measure in a scan, without torch: k-space evidence, noise and fidelity."""
