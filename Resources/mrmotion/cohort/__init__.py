"""Many scans: finding them, running them on every core or on a cluster, and the study's files."""
