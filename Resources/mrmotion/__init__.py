"""Check and correct head motion in T1-weighted brain MRI."""
