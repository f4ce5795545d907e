"""Pages and pictures, for one scan or many."""
